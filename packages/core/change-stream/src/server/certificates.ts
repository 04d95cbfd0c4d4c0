import { messageOf } from "@kova-feed/runtime";
import type { MongoClient, TopologyDescription } from "mongodb";

/** Node's codes for a certificate that either side refused, or could not parse. A cut handshake is not among them. */
const CERTIFICATE_CODE = /CERT|^UNABLE_TO_(GET|VERIFY)_|(UNKNOWN|INVALID)_CA$|INVALID_PURPOSE|^ERR_OSSL_/;

export interface CertificateFault {
  why: string;
  /** Whether no server is left that might still accept a connection. */
  everywhere: boolean;
}

/** Looks at the error, and at why the client last failed to reach each server. */
export function certificateFaultOf(error: unknown, client: MongoClient): CertificateFault | undefined {
  // The driver gives its view only after it has looked for a server for 30 s, by default. We do not wait that long.
  const current = (client as { topology?: { description?: TopologyDescription } }).topology?.description;
  const given = (error as { reason?: Partial<TopologyDescription> } | undefined)?.reason?.servers;
  const servers = [...((given ?? current?.servers)?.values() ?? [])];
  const faults = servers.map((server) => faultIn(server.error));
  // While a primary answers, another member's certificate is not why a command failed.
  const why = faultIn(error) ?? (servers.some(({ isWritable }) => isWritable) ? undefined : faults.find(Boolean));
  return why === undefined ? undefined : { why, everywhere: faults.every(Boolean) };
}

function faultIn(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  const { code, syscall } = error as NodeJS.ErrnoException;
  // The only files that the driver opens are those of its TLS options.
  if (syscall === "open" && (code === "ENOENT" || code === "EACCES")) return messageOf(error);
  return CERTIFICATE_CODE.test(String(code)) ? `${code}: ${messageOf(error).slice(0, 200)}` : faultIn(error.cause);
}
