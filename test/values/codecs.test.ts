import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { CodecError } from "../../src/language/values/codec.ts";
import { identical } from "../../src/language/values/equality.ts";
import { JsonError, parseJson, RawJsonText, writeJson } from "../../src/language/values/json.ts";
import {
  typeFromJson,
  typeToJson,
  valueFromJson,
  valueFromStoredJson,
  valueToJson,
  valueToJsonText,
} from "../../src/language/values/json-codec.ts";
import { parsePlain, writePlain } from "../../src/language/values/json-plain.ts";
import { decodeMsgpack, encodeMsgpack } from "../../src/language/values/msgpack.ts";
import { dynamicType, listType, numberType, stringType } from "../../src/language/values/type.ts";
import { unknownValue } from "../../src/language/values/value.ts";
import { anyValue, failsOnlyWith, holds, knownValue, mangled, type } from "./arbitrary.ts";

const jsonPiece = fc.constantFrom("", '"', "\\", "{", "}", "[", "]", ",", ":", "-", "0", "e", ".", "null", "\n", "\\u");

const accepts = (parse, text) => {
  try {
    parse(text);
    return true;
  } catch (caught) {
    if (caught instanceof JsonError || caught instanceof SyntaxError) return false;
    throw caught;
  }
};

describe("JSON", () => {
  test("text is read and indented as the platform does it", () =>
    holds(fc.json(), (text) => {
      const indented = writeJson(parseJson(text), "  ");
      expect(JSON.parse(indented)).toEqual(JSON.parse(text));
      expect(writeJson(new RawJsonText(writeJson(parseJson(indented))), "  ")).toBe(indented);
    }));

  test("the text of a value is that of its tree", () =>
    holds(knownValue, (value) =>
      [value.type, dynamicType].every((type) => valueToJsonText(value, type) === writeJson(valueToJson(value, type))),
    ));

  test("mangled text is refused exactly when the platform refuses it", () =>
    holds(mangled(fc.json(), jsonPiece), (text) => accepts(parseJson, text) === accepts(JSON.parse, text)));

  test("large integers, the order of keys and __proto__ survive", () => {
    const text = '{"10":9007199254740993,"9":1.10,"__proto__":"\\u003c"}';
    expect(writeJson(parseJson(text))).toBe(text);
  });

  test("the platform's parser is used only where it loses nothing", () =>
    holds(fc.json(), (text) => {
      const compact = writeJson(parseJson(text));
      for (const plain of [compact, writeJson(parseJson(text), "  ")].map(parsePlain)) {
        if (plain !== undefined) expect(writePlain(plain)).toBe(compact);
      }
    }));

  test.each(["-0", "1.10", "9007199254740993", '"\\ud800"', '{\n  "2": 1,\n  "1": 2\n}', '{\n  "a": 1,\n  "a": 2\n}'])(
    "%j is kept from the platform's parser",
    (text) => expect(parsePlain(text)).toBeUndefined(),
  );

  test("stored text gives the value that the exact parser gives", () =>
    holds(knownValue, (value) =>
      identical(valueFromStoredJson(writeJson(valueToJson(value, dynamicType)), dynamicType), value),
    ));

  test("deep nesting is refused", () => {
    expect(() => parseJson("[".repeat(100_000))).toThrow(JsonError);
    const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
    expect(parsePlain(nested(1000))).toBeDefined();
    expect(parsePlain(nested(1001))).toBeUndefined();
    expect(parsePlain(writePlain(JSON.parse(nested(1001)), "  "))).toBeUndefined();
  });

  test("a type comes back the same", () => holds(type, (given) => typeFromJson(typeToJson(given)) === given));

  test("a value comes back the same, with its type given or written beside it", () =>
    holds(knownValue, fc.boolean(), (value, dynamic) => {
      const type = dynamic ? dynamicType : value.type;
      return identical(valueFromJson(parseJson(writeJson(valueToJson(value, type))), type), value);
    }));

  test("a value read as another type fits it or is refused", () =>
    holds(knownValue, type, (value, other) =>
      failsOnlyWith(CodecError, () => expect(valueFromJson(valueToJson(value, value.type), other).type).toBe(other)),
    ));
});

describe("msgpack", () => {
  test("a value comes back the same, unknown parts included", () =>
    holds(anyValue, fc.boolean(), (value, dynamic) => {
      const type = dynamic ? dynamicType : value.type;
      return identical(decodeMsgpack(encodeMsgpack(value, type), type), value);
    }));

  test.each([
    [stringType, { notNull: true, prefix: "arn:" }],
    [numberType, { lower: { value: 1, inclusive: true }, upper: { value: 300, inclusive: false } }],
    [listType(stringType), { notNull: true, minLength: 1, maxLength: 70_000 }],
  ])("a refinement comes back the same (%#)", (type, refinement) => {
    expect(decodeMsgpack(encodeMsgpack(unknownValue(type, refinement), type), type).refinement).toEqual(refinement);
  });

  test("mangled bytes give a value or a CodecError", () => {
    const bytes = anyValue.map((value) => [...encodeMsgpack(value, dynamicType)]);
    holds(mangled(bytes, fc.array(fc.nat(255), { maxLength: 5 })), (damaged) =>
      failsOnlyWith(CodecError, () => decodeMsgpack(Uint8Array.from(damaged), dynamicType)),
    );
  });

  test("a length of four billion with no data is refused", () => {
    expect(() => decodeMsgpack(Uint8Array.of(0xdd, 255, 255, 255, 255), listType(stringType))).toThrow(CodecError);
  });
});
