import { resolve } from "node:path";
import { Failure, failure } from "../../diagnostics/diagnostic.ts";
import type { Place } from "../backend.ts";
import { readText } from "../files.ts";
import type { Settings } from "../settings.ts";

export type Credentials = {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
  readonly expiration?: Date;
};

type Source = () => Promise<Credentials>;

/** How the SDK reaches STS. */
export type StsAccess = () => Promise<{ readonly region: string; readonly endpoint: string; requestHandler: object }>;

const sdk = () => import("@aws-sdk/credential-providers");

export const expandPath = (path: string, { directory, env }: Place): string =>
  resolve(
    directory,
    path.replace(/^~(?=\/)/, () => env.HOME ?? "~"),
  );

function onlyFile(settings: Settings, place: Place, name: string, fallback: string | undefined): string | undefined {
  const [path = fallback, second] = settings.texts(name);
  if (second) throw settings.invalid(name, "can hold only one file in plumb");
  return path && expandPath(path, place);
}

/** In the references' order: the block's keys, its profile, the environment's keys, then the SDK's other sources. */
function baseSource(settings: Settings, place: Place, sts: StsAccess): Source {
  const { env } = place;
  if (settings.text("access_key") || settings.text("secret_key")) {
    const keys = { accessKeyId: settings.required("access_key"), secretAccessKey: settings.required("secret_key") };
    return async () => ({ ...keys, sessionToken: settings.text("token") });
  }
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey, AWS_SESSION_TOKEN } = env;
  if (accessKeyId && secretAccessKey && !settings.text("profile")) {
    return async () => ({ accessKeyId, secretAccessKey, sessionToken: AWS_SESSION_TOKEN || undefined });
  }
  const keyFile = settings.text("shared_credentials_file", "AWS_SHARED_CREDENTIALS_FILE");
  const shared = {
    profile: settings.text("profile", "AWS_PROFILE"),
    filepath: onlyFile(settings, place, "shared_credentials_files", keyFile),
    configFilepath: onlyFile(settings, place, "shared_config_files", env.AWS_CONFIG_FILE),
  };
  return async () => {
    const [providers, clientConfig] = [await sdk(), await sts()];
    const { AWS_WEB_IDENTITY_TOKEN_FILE: webIdentityTokenFile, AWS_ROLE_ARN: roleArn } = env;
    if (webIdentityTokenFile && roleArn && !settings.text("profile")) {
      return providers.fromTokenFile({ webIdentityTokenFile, roleArn, clientConfig })();
    }
    // The SDK gives this configuration to its SSO client too, which has its own region and endpoint.
    const profile = providers.fromIni({
      ...shared,
      clientConfig: { requestHandler: clientConfig.requestHandler },
      parentClientConfig: { region: clientConfig.region },
    });
    // A profile that was asked for by name must not give way to the machine's own role, in another account.
    if (shared.profile) return profile();
    const machine = machineSource(providers, settings, place);
    return (machine ? providers.createCredentialChain(profile, machine) : profile)();
  };
}

function machineSource(providers: Awaited<ReturnType<typeof sdk>>, settings: Settings, { env }: Place) {
  if (env.AWS_CONTAINER_CREDENTIALS_FULL_URI || env.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI) return providers.fromHttp();
  const isOff = settings.has("skip_metadata_api_check")
    ? settings.flag("skip_metadata_api_check")
    : /^true$/i.test(env.AWS_EC2_METADATA_DISABLED ?? "");
  return isOff ? undefined : providers.fromInstanceMetadata({ timeout: 2000, maxRetries: 1 });
}

function roleParameters(settings: Settings, group: string, arn: string) {
  const duration = settings.text(`${group}.duration`);
  const [, hours = 0, minutes = 0, seconds = 0] =
    /^(?:([\d.]+)h)?(?:([\d.]+)m)?(?:(\d+)s)?$/.exec(duration ?? "") ?? [];
  const length = Math.round(Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
  if (duration && !(length >= 900 && length <= 43_200))
    throw settings.invalid(`${group}.duration`, "must be from 15m to 12h");
  const policies = settings.texts(`${group}.policy_arns`).map((policy) => ({ arn: policy }));
  return {
    RoleArn: arn,
    RoleSessionName: settings.text(`${group}.session_name`) ?? settings.text("session_name") ?? `plumb-${Date.now()}`,
    DurationSeconds: duration ? length : undefined,
    Policy: settings.text(`${group}.policy`),
    PolicyArns: policies.length > 0 ? policies : undefined,
  };
}

function webIdentitySource(settings: Settings, place: Place, sts: StsAccess): Source {
  const group = "assume_role_with_web_identity";
  const role = roleParameters(settings, group, settings.required(`${group}.role_arn`, "AWS_ROLE_ARN"));
  const token = settings.text(`${group}.web_identity_token`);
  const file = token ? "" : settings.required(`${group}.web_identity_token_file`, "AWS_WEB_IDENTITY_TOKEN_FILE");
  return async () => {
    const webIdentityToken = token ?? (await readText(expandPath(file, place)))?.trim();
    if (!webIdentityToken) throw settings.invalid(`${group}.web_identity_token_file`, "names no file with a token");
    return (await sdk()).fromWebToken({
      webIdentityToken,
      roleArn: role.RoleArn,
      roleSessionName: role.RoleSessionName,
      durationSeconds: role.DurationSeconds,
      policy: role.Policy,
      policyArns: role.PolicyArns,
      clientConfig: await sts(),
    })();
  };
}

function assumedSource(masterCredentials: Source, settings: Settings, sts: StsAccess): Source {
  const tags = settings.pairs("assume_role.tags").map(([Key, Value]) => ({ Key, Value }));
  const transitive = settings.texts("assume_role.transitive_tag_keys");
  const params = {
    ...roleParameters(settings, "assume_role", settings.text("role_arn") ?? settings.required("assume_role.role_arn")),
    ExternalId: settings.text("assume_role.external_id") ?? settings.text("external_id"),
    SourceIdentity: settings.text("assume_role.source_identity"),
    Tags: tags.length > 0 ? tags : undefined,
    TransitiveTagKeys: transitive.length > 0 ? transitive : undefined,
  };
  return async () => (await sdk()).fromTemporaryCredentials({ masterCredentials, params, clientConfig: await sts() })();
}

const RENEW_EARLY_MS = 5 * 60_000;

/** An apply can outlast its credentials, so they are fetched again shortly before they expire. */
export function credentialSource(settings: Settings, place: Place, sts: StsAccess): Source {
  for (const name of ["ec2_metadata_service_endpoint", "ec2_metadata_service_endpoint_mode", "endpoints.sso"]) {
    const variable = name.includes(".") ? "AWS_ENDPOINT_URL_SSO" : `AWS_${name.toUpperCase()}`;
    if (settings.text(name)) throw settings.invalid(name, `is not supported by plumb; set ${variable} instead`);
  }
  // The SDK would warn, in the middle of a plan, about its later releases.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  const base = (settings.has("assume_role_with_web_identity") ? webIdentitySource : baseSource)(settings, place, sts);
  const source = settings.has("assume_role") || settings.text("role_arn") ? assumedSource(base, settings, sts) : base;
  let latest: Promise<Credentials> | undefined;
  const fetchAgain = (): Promise<Credentials> => {
    latest = source().catch((caught: Error) => {
      latest = undefined;
      if (caught instanceof Failure) throw caught;
      throw failure("No valid credential sources found", `The "s3" backend has no AWS credentials: ${caught.message}`);
    });
    return latest;
  };
  return async () => {
    const awaited = latest ?? fetchAgain();
    const credentials = await awaited;
    if ((credentials.expiration?.getTime() ?? Infinity) - Date.now() > RENEW_EARLY_MS) return credentials;
    return latest && latest !== awaited ? latest : fetchAgain();
  };
}
