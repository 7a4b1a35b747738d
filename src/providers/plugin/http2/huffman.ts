// The Huffman code of RFC 7541, appendix B. It is canonical, so the length of each byte's code says all.

const CODE_LENGTHS = `
  13 23 28 28 28 28 28 28 28 24 30 28 28 30 28 28 28 28 28 28 28 28 30 28 28 28 28 28 28 28 28 28
   6 10 10 12 13  6  8 11 10 10  8 11  8  6  6  6  5  5  5  6  6  6  6  6  6  6  7  8 15  6 12 10
  13  6  7  7  7  7  7  7  7  7  7  7  7  7  7  7  7  7  7  7  7  7  7  7  8  7  8 13 19 13 14  6
  15  5  6  5  6  5  6  6  6  5  7  7  6  6  6  5  6  7  6  5  5  6  7  7  7  7  7 15 11 14 13 28
  20 22 20 20 22 22 22 23 22 23 23 23 23 23 24 23 24 24 22 23 24 23 23 23 23 21 22 23 22 23 23 24
  22 21 20 22 22 23 23 21 23 22 22 24 21 22 23 23 21 21 22 21 23 22 23 23 20 22 22 22 23 22 22 23
  26 26 20 19 22 23 22 25 26 26 26 27 27 26 24 25 19 21 26 27 27 26 27 24 21 21 26 26 28 27 27 27
  20 24 20 21 22 21 21 23 22 22 25 25 24 24 26 23 26 27 26 26 27 27 27 27 27 28 27 27 27 27 27 26`;

/** By the length of their codes, each group in the order of its codes. */
const BYTES: (number[] | undefined)[] = [];
CODE_LENGTHS.match(/\d+/g)?.forEach((length, byte) => {
  BYTES[Number(length)] = [...(BYTES[Number(length)] ?? []), byte];
});

/** One character for each byte. The bits that are left over at the end are padding. */
export function decodeHuffman(encoded: Uint8Array): string {
  let text = "";
  // The bits so far, counted from the first code of that length.
  let rank = 0;
  let length = 0;
  for (const byte of encoded) {
    for (let bit = 7; bit >= 0; bit--) {
      rank = 2 * rank + ((byte >> bit) & 1);
      const group = BYTES[++length];
      const found = group?.[rank];
      if (found === undefined) rank -= group?.length ?? 0;
      else {
        text += String.fromCharCode(found);
        rank = length = 0;
      }
    }
  }
  return text;
}
