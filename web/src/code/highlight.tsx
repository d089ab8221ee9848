// Syntax colours. Prism only splits the text, which never becomes markup.
import Prism from "prismjs/components/prism-core";
import "prismjs/components/prism-clike";
import "prismjs/components/prism-c";
import "prismjs/components/prism-cpp";
import "prismjs/components/prism-llvm";
import "prismjs/components/prism-python";
import "prismjs/components/prism-rust";

export interface Token {
  text: string;
  type: string;
}

// Prism's patterns backtrack, so generated code with huge lines stays plain.
const LONGEST_LINE = 2000;

// Prism would find a keyword in %land.lhs.true, and a string in @"name".
const llvm = { value: /[%@!#](?:"[^"]*"|[-\w$.]+)/, ...Prism.languages.llvm };

function grammarOf(file: string | null) {
  const { c, cpp, python, rust } = Prism.languages;
  if (file?.endsWith(".ll")) return llvm;
  if (file?.endsWith(".py")) return python;
  if (file?.endsWith(".rs")) return rust;
  if (file?.endsWith(".c")) return c;
  return /\.(h|hh|hpp|cc|cpp|cxx|inc)$/.test(file ?? "") ? cpp : undefined;
}

/** The tokens of each of these consecutive lines, in the language that the file's name suggests. */
export function highlight(lines: string[], file: string | null): Token[][] {
  const grammar = grammarOf(file);
  if (!grammar || lines.some((line) => line.length > LONGEST_LINE))
    return lines.map((text) => [{ text, type: "" }]);
  const result: Token[][] = [[]];
  const add = (stream: Prism.TokenStream, type: string) => {
    if (Array.isArray(stream)) for (const item of stream) add(item, type);
    else if (typeof stream !== "string") add(stream.content, stream.type);
    else
      for (const [i, text] of stream.split("\n").entries()) {
        if (i) result.push([]);
        result.at(-1)?.push({ text, type });
      }
  };
  add(Prism.tokenize(lines.join("\n"), grammar), "");
  return result;
}

export function Highlighted({ tokens }: { tokens: Token[] }) {
  return (
    <>{tokens.map(({ text, type }) => (type ? <span class={`t-${type}`}>{text}</span> : text))}</>
  );
}
