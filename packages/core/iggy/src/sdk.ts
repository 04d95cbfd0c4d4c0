import type { EventEmitter } from "node:events";
import type { Socket } from "node:net";

/** What we use of the official SDK, which is an optional peer and so cannot lend its own types. */
export interface Sdk {
  getRawClient(config: object): RawClient;
  SimpleClient: new (raw: RawClient) => SdkClient;
  Consumer: { Single: unknown };
  Partitioning: { PartitionId(id: number): unknown };
  PollingStrategy: { Offset(offset: bigint): unknown; Timestamp(stamp: bigint): unknown; Last: unknown };
  HeaderValue: { String(value: string): unknown };
  HeaderKeyFactory: { String(value: string): unknown };
}

export interface RawClient {
  /** Absent from SDK 0.11 on. */
  connection?: EventEmitter;
  authenticate(credentials: object): Promise<unknown>;
  sendCommand(code: number, payload: Buffer): Promise<{ data: Buffer }>;
  getReadStream(): Socket;
  destroy(): void;
}

export interface SdkTopic {
  name: string;
  partitions: { id: number; currentOffset: bigint; messagesCount: bigint }[];
  options?: Record<string, unknown>;
  derivedOptions?: Record<string, unknown>;
  messageExpiry?: bigint;
}

export interface SdkMessage {
  headers: { offset: bigint; timestamp: Date };
  payload: Buffer;
  userHeaders: { key: { value: unknown }; value: { value: unknown } }[];
}

export interface SdkClient {
  /** Absent from the SDK for 0.8. */
  cluster?: { getClusterMetadata(): Promise<{ nodes: { ip: string; endpoints: { tcp: number }; role: string }[] }> };
  system: {
    ping(): Promise<unknown>;
    /** Absent from the SDK for 0.8, whose topics have no options. */
    describeOptions?(request: { scope: number }): Promise<{ key: string }[]>;
  };
  stream: { create(request: object): Promise<unknown> };
  topic: {
    get(request: object): Promise<SdkTopic | null>;
    list(request: object): Promise<SdkTopic[]>;
    create(request: object): Promise<unknown>;
    delete(request: object): Promise<unknown>;
  };
  message: {
    send(request: object): Promise<unknown>;
    poll(request: object): Promise<{ messages: SdkMessage[] }>;
    flushUnsavedBuffers(request: object): Promise<unknown>;
  };
}

/** Not a literal in the import, which the compiler would try to resolve. */
const SDK_NAME = "apache-iggy";

/** Undefined when the SDK is not installed. One that is installed but broken is an error. */
export async function loadSdk(): Promise<Sdk | undefined> {
  try {
    return await import(SDK_NAME);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code?.endsWith("MODULE_NOT_FOUND") && message.includes(`'${SDK_NAME}'`)) return undefined;
    throw error;
  }
}
