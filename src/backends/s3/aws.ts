import { readFileSync } from "node:fs";
import { failure } from "../../diagnostics/diagnostic.ts";
import type { Place } from "../backend.ts";
import { errorCode } from "../files.ts";
import { proxiesOf } from "../remote/proxy.ts";
import {
  agentFor,
  isServerTrouble,
  type Network,
  type Reply,
  type Request,
  SILENCE_MS,
  sender,
} from "../remote/request.ts";
import type { Settings } from "../settings.ts";
import { credentialSource, expandPath } from "./credentials.ts";

type Service = "s3" | "dynamodb" | "sts";

/** Signed requests to AWS, or to whatever stands in for it. */
export type Aws = {
  endpoint(service: Service): URL;
  call(service: Service, request: Request): Promise<Reply>;
  /** The time at AWS, as of its last reply. */
  now(): number;
};

const ENTITIES = new Map(Object.entries({ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" }));

/** The text of each element of a name. The replies that are read here have no attributes, nesting or CDATA in those. */
export const xmlTexts = (xml: string, name: string): string[] =>
  Array.from(xml.matchAll(new RegExp(`<${name}>([^<]*)</${name}>`, "g")), ([, text = ""]) =>
    text.replace(/&(?:#(x[\da-f]+|\d+)|(\w+));/gi, (whole, code?: string, entity = "") =>
      code ? String.fromCodePoint(Number(`0${code}`)) : (ENTITIES.get(entity) ?? whole),
    ),
  );

/** Such as `NoSuchKey`. S3 and STS answer in XML, and DynamoDB in JSON. */
export const errorName = ({ status, text }: Reply): string =>
  status < 300 ? "" : (xmlTexts(text, "Code")[0] ?? /"__type":\s*"(?:[^"]*#)?(\w+)"/.exec(text)?.[1] ?? "");

export function describeReply(reply: Reply): string {
  const message = xmlTexts(reply.text, "Message")[0] ?? /"message":\s*"([^"]*)"/i.exec(reply.text)?.[1] ?? "";
  const region = reply.status < 403 && reply.headers["x-amz-bucket-region"];
  const said = `HTTP ${reply.status} ${errorName(reply)}${message && `: ${message.replace(/\.$/, "")}`}`.trim();
  return `${said}.${region ? ` The bucket is in ${region}.` : ""}`;
}

/** Errors with a status below 500 that AWS documents as passing. */
const PASSING =
  /^(RequestTimeout|ConditionalRequestConflict|OperationAborted|Throttling(Exception)?|RequestLimitExceeded|ProvisionedThroughputExceededException|TransactionConflictException)$/;

const isWorthRetrying = (reply: Reply): boolean => isServerTrouble(reply) || PASSING.test(errorName(reply));

function networkOf(settings: Settings, place: Place): Network {
  const bundle = settings.text("custom_ca_bundle", "AWS_CA_BUNDLE");
  let ca: string | undefined;
  try {
    ca = bundle && readFileSync(expandPath(bundle, place), "utf8");
  } catch (caught) {
    throw settings.invalid("custom_ca_bundle", `names a file that cannot be read (${errorCode(caught)})`);
  }
  const fallback = proxiesOf(place.env);
  return {
    proxies: {
      http: settings.text("http_proxy") ?? fallback.http,
      https: settings.text("https_proxy") ?? fallback.https ?? settings.text("http_proxy"),
      except: settings.text("no_proxy") ?? fallback.except,
    },
    tls: { ca, rejectUnauthorized: !settings.flag("insecure") },
    retries: settings.count("max_retries") ?? 5,
    firstPauseMs: 100,
    longestPauseMs: 20_000,
  };
}

function endpointOf(service: Service, region: string, settings: Settings): URL {
  const upper = service.toUpperCase();
  const older = service === "s3" ? "endpoint" : `${service}_endpoint`;
  const given =
    settings.text(`endpoints.${service}`) ??
    settings.text(older, `AWS_ENDPOINT_URL_${upper}`, `AWS_${upper}_ENDPOINT`, "AWS_ENDPOINT_URL");
  const name = service + (settings.flag("use_fips_endpoint", "AWS_USE_FIPS_ENDPOINT") ? "-fips" : "");
  const inChina = region.startsWith("cn-");
  let host = `${name}.${region}.amazonaws.com${inChina ? ".cn" : ""}`;
  if (settings.flag("use_dualstack_endpoint", "AWS_USE_DUALSTACK_ENDPOINT")) {
    const otherDomain = inChina ? "api.amazonwebservices.com.cn" : "api.aws";
    host = service === "s3" ? host.replace(".", ".dualstack.") : `${name}.${region}.${otherDomain}`;
  }
  const address = given?.includes("://") ? given : `https://${given ?? host}`;
  if (/^https?:/.test(address) && URL.canParse(address)) return new URL(address);
  throw settings.invalid(`endpoints.${service}`, "must be a URL that starts with http:// or https://");
}

export function connectToAws(settings: Settings, place: Place): Aws {
  const region = settings.required("region", "AWS_REGION", "AWS_DEFAULT_REGION");
  if (!/^[\w-]+$/.test(region)) throw settings.invalid("region", "must be a name such as eu-west-1");
  const regionOf = (service: Service): string => (service === "sts" && settings.text("sts_region")) || region;
  const endpoint = (service: Service): URL => endpointOf(service, regionOf(service), settings);
  const network = networkOf(settings, place);
  const send = sender(network);
  const credentials = credentialSource(settings, place, async () => {
    const agent = await agentFor(endpoint("sts"), network);
    const deadlines = { connectionTimeout: SILENCE_MS, socketTimeout: SILENCE_MS };
    const requestHandler = { httpAgent: agent, httpsAgent: agent, ...deadlines };
    return { region: regionOf("sts"), endpoint: endpoint("sts").href, requestHandler };
  });
  const cache = new Map<string, ArrayBuffer>();
  let aheadMs = 0;

  async function signed(service: Service, request: Request): Promise<Request> {
    const { AwsV4Signer } = await import("aws4fetch");
    const input = { ...request, ...(await credentials()), url: request.url.href };
    const { headers } = await new AwsV4Signer({ ...input, service, region: regionOf(service), cache }).sign();
    return { ...request, headers: Object.fromEntries(headers) };
  }

  async function call(service: Service, request: Request): Promise<Reply> {
    const reply = await send(() => signed(service, request), isWorthRetrying);
    aheadMs = Date.parse(reply.headers.date ?? "") - Date.now() || 0;
    return reply;
  }

  let checked: Promise<void> | undefined;
  return {
    endpoint,
    now: () => Date.now() + aheadMs,
    async call(service, request) {
      checked ??= checkAccount(settings, { endpoint, call });
      await checked;
      return call(service, request);
    },
  };
}

async function checkAccount(settings: Settings, aws: Pick<Aws, "endpoint" | "call">): Promise<void> {
  const [allowed, forbidden] = [settings.texts("allowed_account_ids"), settings.texts("forbidden_account_ids")];
  if (allowed.length + forbidden.length === 0) return;
  const reply = await aws.call("sts", {
    method: "POST",
    url: aws.endpoint("sts"),
    headers: { "content-type": "application/x-www-form-urlencoded" },
    body: "Action=GetCallerIdentity&Version=2011-06-15",
  });
  const [account] = xmlTexts(reply.text, "Account");
  if (!account) throw failure("Failed to find the AWS account", describeReply(reply));
  if (forbidden.includes(account) || (allowed.length > 0 && !allowed.includes(account))) {
    throw failure("Invalid account ID", `The credentials are for ${account}, which the backend's settings rule out.`);
  }
}
