// Objects, sorting, strings, regular expressions, JSON and exceptions, in ECMAScript 5.
function tree(depth) {
  return depth ? { left: tree(depth - 1), right: tree(depth - 1) } : {};
}

function size(node) {
  return node.left ? 1 + size(node.left) + size(node.right) : 1;
}

function sorted(count) {
  var values = [];
  for (var i = 0, seed = 42; i < count; i++) {
    seed = (seed * 16807) % 2147483647;
    values.push(seed);
  }
  return values.sort(function (a, b) { return a - b; })[count >> 1];
}

function strings(count) {
  var parts = [];
  for (var i = 0; i < count; i++) parts.push(i + ":" + "abcdefg".slice(i % 7));
  return parts.join(" ").replace(/(\d+):(\w)/g, "$2=$1").length;
}

function errors(count) {
  var caught = 0;
  for (var i = 0; i < count; i++) {
    try {
      if (i % 3 === 0) throw new Error("three");
    } catch (error) {
      caught++;
    }
  }
  return caught;
}

function round() {
  var copy = JSON.parse(JSON.stringify(tree(14)));
  return size(tree(15)) + size(copy) + sorted(12000) + strings(20000) + errors(60000);
}
