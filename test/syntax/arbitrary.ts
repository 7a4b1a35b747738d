import fc from "fast-check";

const gap = fc.constantFrom("", " ", "   ", "\t", " /* c */ ");
const lineEnd = fc.constantFrom("\n", "\n", "\n\n", " # c\n", " // c\n");
const name = fc.constantFrom("a", "long_name", "b-c", "é", "in", "if");

/** The pieces in order, with random space between them. */
const spaced = (...pieces) =>
  fc.tuple(...pieces.flatMap((piece) => [typeof piece === "string" ? fc.constant(piece) : piece, gap])).map(joined);

const joined = (pieces) => pieces.join("");
const several = (item, separator = "") => fc.array(item, { maxLength: 3 }).map((items) => items.join(separator));

export const { file } = fc.letrec((tie) => {
  const any = tie("expression");
  const text = fc.constantFrom("x", " ", "$${", "%%{", "# ", "é", "} ");
  const part = fc.oneof(text, spaced("${", any, "}"), spaced("${~", any, "~}"), spaced("%{if ", any, "}y%{ endif }"));
  const enclosed = spaced("(", any, ")");
  return {
    expression: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom("1", "2.5e3", "true", "null", "var.a", "a.b[0]", "a[*].b", "a.*.b", '"\\n\\""', "p::q::r()"),
      spaced(any, fc.constantFrom("+", " - ", "*", "%", "==", "<=", "&&"), any),
      spaced(fc.constantFrom("-", "!"), any),
      spaced(enclosed, "?", enclosed, ":", any),
      spaced(enclosed, "[", any, "]"),
      spaced("(\n", any, lineEnd, ")"),
      spaced("f(", several(any, ","), ")"),
      spaced("[", several(spaced(any, ",", lineEnd)), "]"),
      spaced("{", several(spaced(name, fc.constantFrom("=", ":"), any, lineEnd)), "}"),
      spaced("[for k,v in ", enclosed, ":", any, " if ", any, "]"),
      spaced("{for v in ", enclosed, ":", any, "=>", enclosed, "...}"),
      several(part).map((inside) => `"${inside}"`),
      any.map((inside) => `"\${${inside}}"`),
      several(part, "\n  ").map((inside) => `(<<-EOT\n  ${inside}\n  EOT\n)`),
    ),
    file: fc
      .tuple(
        fc.uniqueArray(fc.tuple(name, spaced("=", any, lineEnd)), { selector: ([key]) => key, maxLength: 3 }),
        fc.oneof(
          { maxDepth: 2 },
          fc.constant(""),
          spaced(name, fc.constantFrom("", ' "l"', " l"), "{", lineEnd, tie("file"), "}\n"),
        ),
      )
      .map(([attributes, block]) => joined(attributes.flat()) + block),
  };
});

export const debris = fc.constantFrom(
  ...[
    "",
    '"',
    "\\",
    "${",
    "%{",
    "}",
    "{",
    "[",
    "]",
    "(",
    ")",
    "<<E\n",
    "/*",
    "\n",
    "\r",
    ".",
    "::",
    "~",
    "\0",
    "\ud800",
  ],
  ...["for ", "%{ endif }", "%{ else }", "\\U99999999", "1e", "...", ",", ":"],
);
