import { InstallError } from "../problems.ts";

export type Signer = { readonly id: string; readonly expired: boolean };

/** Finds which key made a detached signature. A key must have been valid when it signed, and may have expired since. */
export async function verifySignature(
  document: Uint8Array,
  detached: Uint8Array,
  armoredKeys: readonly string[],
): Promise<Signer> {
  const openpgp = await import("openpgp");
  const config = {
    // A key whose life was extended carries only a self-signature that is later than the releases it signed.
    allowInsecureVerificationWithReformattedKeys: true,
    // The registries accept DSA keys, which the library by default does not.
    rejectPublicKeyAlgorithms: new Set([openpgp.enums.publicKey.elgamal]),
  };
  for (const armoredKey of armoredKeys) {
    try {
      const key = await openpgp.readKey({ armoredKey });
      await openpgp.verify({
        message: await openpgp.createMessage({ binary: document }),
        signature: await openpgp.readSignature({ binarySignature: detached }),
        verificationKeys: key,
        expectSigned: true,
        format: "binary",
        config,
      });
      return {
        id: key.getKeyID().toHex().toUpperCase(),
        expired: Number((await key.getExpirationTime()) ?? Infinity) < Date.now(),
      };
    } catch {
      // A registry lists all of an author's keys, and another may be the one.
    }
  }
  throw new InstallError("its checksums do not have a valid signature by any key that the registry lists for it.");
}
