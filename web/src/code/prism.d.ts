// The core is Prism without the web's languages, and has the same types.
declare module "prismjs/components/prism-core" {
  import Prism from "prismjs";
  export default Prism;
}
