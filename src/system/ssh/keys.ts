import { createPrivateKey, type KeyObject } from "node:crypto";

const field = (bytes: Buffer | string): Buffer => {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(bytes.length);
  return Buffer.concat([length, Buffer.from(bytes)]);
};

/** The format of OpenSSH's PROTOCOL.key, without a cipher. */
function asOpenSshKey(key: KeyObject): string {
  const { d = "", x = "" } = key.export({ format: "jwk" });
  const [seed, point] = [Buffer.from(d, "base64url"), Buffer.from(x, "base64url")];
  const publicKey = Buffer.concat([field("ssh-ed25519"), field(point)]);
  const secret = Buffer.concat([Buffer.alloc(8), publicKey, field(Buffer.concat([seed, point])), field("")]);
  const padding = Buffer.from([1, 2, 3, 4, 5, 6, 7].slice(0, -secret.length & 7));
  const head = [Buffer.from("openssh-key-v1\0"), field("none"), field("none"), field(""), Buffer.of(0, 0, 0, 1)];
  const body = Buffer.concat([...head, field(publicKey), field(Buffer.concat([secret, padding]))]).toString("base64");
  return `-----BEGIN OPENSSH PRIVATE KEY-----\n${body.replace(/.{1,70}/g, "$&\n")}-----END OPENSSH PRIVATE KEY-----\n`;
}

/** How a key in OpenSSH's format starts if its cipher is "none". */
const WITHOUT_CIPHER = "b3BlbnNzaC1rZXktdjEAAAAABG5vbmU";

/** Why no attempt with this key could succeed. */
export function faultOfKey(text: string): string | undefined {
  if (!/-----BEGIN [A-Z ]*PRIVATE KEY-----/.test(text)) return "holds no key. It takes the key's text, as from file()";
  const isLocked = text.includes("BEGIN OPENSSH") ? !text.includes(WITHOUT_CIPHER) : /\bENCRYPTED\b/.test(text);
  return isLocked ? "has a passphrase. Give such a key through an agent" : undefined;
}

/** A private key as OpenSSH can read it. That takes no stray space, and before 9.6 no Ed25519 key in PKCS #8. */
export function keyForOpenSsh(text: string): string {
  const pem = `${text.trim().replace(/[ \t\r]*\n[ \t]*/g, "\n")}\n`;
  try {
    const key = createPrivateKey(pem);
    return key.asymmetricKeyType === "ed25519" ? asOpenSshKey(key) : pem;
  } catch {
    // It is in OpenSSH's own format, or else ssh will say what is wrong with it.
    return pem;
  }
}
