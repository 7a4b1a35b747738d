// Reaches a machine with OpenSSH's own client, since no library for Node takes certificates. It gets a configuration of
// its own, in a private folder, so the user's ~/.ssh has no effect, as in Terraform.
import { existsSync } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { failure } from "../../base/diagnostic.ts";
import { expandPath, type Site } from "../environment.ts";
import { onDisk } from "../files.ts";
import type { ProgramOptions } from "../process.ts";
import { keyForOpenSsh } from "./keys.ts";
import { type HttpProxy, relayThrough } from "./relay.ts";

/** `hostKey` is the machine's public key, or that of the authority which signed it. Without it, any is accepted. */
export type Hop = { readonly host: string; readonly port: number; readonly user: string } & Readonly<
  Record<"password" | "privateKey" | "certificate" | "hostKey", string | undefined>
>;

export type SshRoute = {
  readonly target: Hop;
  readonly bastion: Hop | undefined;
  /** It leads to the first of the two. */
  readonly proxy: HttpProxy | undefined;
  /** The agent is forwarded too. `identity` is the file of the key to offer first. */
  readonly agent: { readonly identity: string | undefined } | undefined;
};

/**
 * How to run a command on the target. With a terminal, the command ends when the connection does. Only if it `explains`
 * does ssh say why a negotiation failed, among remarks that are no errors.
 */
export type SshClient = (
  command: string,
  options?: Readonly<{ hasTerminal?: boolean; explains?: boolean }>,
) => ProgramOptions;

const INVALID = "invalid-connection";

const COMMON = [
  ...["ConnectTimeout 15", "ServerAliveInterval 10", "ServerAliveCountMax 12", "NumberOfPasswordPrompts 1"],
  ...["GlobalKnownHostsFile /dev/null", "UpdateHostKeys no", "CheckHostIP no"],
  // Terraform still talks to servers that have only SHA-1.
  ...["HostKeyAlgorithms +ssh-rsa", "PubkeyAcceptedKeyTypes +ssh-rsa", "KexAlgorithms +diffie-hellman-group14-sha1"],
];

export const shellQuoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** For a setting in which ssh would expand `%h`. */
const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("%", "%%")}"`;

function filesOf(
  name: string,
  { password, privateKey, certificate, hostKey }: Hop,
): Record<string, string | undefined> {
  const known = hostKey?.trim().split(/\s+/).slice(0, 2).join(" ");
  return {
    [`${name}.password`]: password,
    [`${name}.key`]: privateKey && keyForOpenSsh(privateKey),
    [`${name}.key-cert.pub`]: certificate && `${certificate.trim()}\n`,
    [`${name}.hosts`]: known && `* ${known}\n@cert-authority * ${known}\n`,
  };
}

function settingsOf(name: string, hop: Hop, folder: string, relayPort: number | undefined): string[] {
  const { host, port, user, password, hostKey } = hop;
  // These two go into a configuration and a command line.
  if (!/^[\w:][\w.:%-]*$/.test(host)) throw failure(INVALID, "The host must be a name or an IP address.");
  if (/[\p{Cc}"%$]|^-/u.test(user)) throw failure(INVALID, "The user has a character that ssh does not take.");
  return [
    `Host ${name}`,
    ...(relayPort
      ? ["HostName 127.0.0.1", `Port ${relayPort}`, `HostKeyAlias ${host}`]
      : [`HostName ${quoted(host)}`, `Port ${port}`]),
    `User ${quoted(user)}`,
    `IdentityFile ${quoted(join(folder, `${name}.key`))}`,
    `BatchMode ${password === undefined ? "yes" : "no"}`,
    `StrictHostKeyChecking ${hostKey ? "yes" : "no"}`,
    `UserKnownHostsFile ${hostKey ? quoted(join(folder, `${name}.hosts`)) : "/dev/null"}`,
  ];
}

function agentSettings({ agent }: SshRoute, site: Site): string[] {
  if (!agent) return ["IdentityAgent none"];
  const preferred = agent.identity && expandPath(agent.identity, site).replace(/(\.pub)?$/, ".pub");
  return ["ForwardAgent yes", ...(preferred && existsSync(preferred) ? [`IdentityFile ${quoted(preferred)}`] : [])];
}

export async function withSshClient<T>(
  route: SshRoute,
  site: Site,
  work: (client: SshClient) => Promise<T>,
): Promise<T> {
  const { target, bastion, proxy } = route;
  const preparing = <R>(step: () => Promise<R>): Promise<R> =>
    onDisk(INVALID, "The files for ssh cannot be written", step);
  const folder = await preparing(() => mkdtemp(join(tmpdir(), "plumb-ssh-")));
  const [config, first] = [join(folder, "config"), bastion ?? target];
  const relay = proxy && (await relayThrough(proxy, first.host, first.port, site.env));
  try {
    const jump = `ProxyCommand env PLUMB_SSH_HOP=bastion ssh -o LogLevel=$PLUMB_SSH_LOG -F ${shellQuoted(config).replaceAll("%", "%%")} -W '[%h]:%p' bastion`;
    const settings = [
      ...[...COMMON, ...agentSettings(route, site)],
      ...(bastion ? settingsOf("bastion", bastion, folder, relay?.port) : []),
      ...settingsOf("target", target, folder, bastion ? undefined : relay?.port),
      ...(bastion ? [jump] : []),
    ];
    const files = {
      config: `${settings.join("\n")}\n`,
      askpass: '#!/bin/sh\ncat "$(dirname "$0")/$PLUMB_SSH_HOP.password"\n',
      ...filesOf("target", target),
      ...(bastion && filesOf("bastion", bastion)),
    };
    for (const [name, text] of Object.entries(files)) {
      if (text !== undefined) await preparing(() => writeFile(join(folder, name), text, { mode: 0o700 }));
    }
    const asking = { SSH_ASKPASS: join(folder, "askpass"), SSH_ASKPASS_REQUIRE: "force", PLUMB_SSH_HOP: "target" };
    return await work((command, { hasTerminal, explains } = {}) => {
      const level = explains ? "INFO" : "ERROR";
      return {
        command: ["ssh", "-o", `LogLevel=${level}`, "-F", config, hasTerminal ? "-tt" : "-T", "target", "--", command],
        directory: site.directory,
        env: { ...site.env, ...asking, PLUMB_SSH_LOG: level, SHELL: "/bin/sh" },
        temporaryDirectory: folder,
      };
    });
  } finally {
    relay?.close();
    await rm(folder, { recursive: true, force: true });
  }
}
