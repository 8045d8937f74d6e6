import type { ImageStore } from '../host/images.ts';
import type { Argv } from '../host/process.ts';
import type { Reporter } from '../host/reporter.ts';
import type { NetworkSpec, Stack } from './stack.ts';

export interface Ids {
  uid: number;
  gid: number;
}

export interface VmSize {
  cpu?: number | undefined;
  /** Both in GiB. */
  memory?: number | undefined;
  disk?: number | undefined;
}

export interface ProviderSettings {
  /** The provider's own name for the way that its engine is reached. Left out, it finds one. */
  engine?: string | undefined;
  vm?: VmSize | undefined;
  /** Takes the place of `vm` if the machine has to be started. */
  startSize?: VmSize | undefined;
}

export interface EngineFacts {
  /** What to give as `engine` to reach the same one again. */
  engine?: string | undefined;
  version: string;
  /** The ids that, inside a container, own the host user's files: the host's own, or 0 on a rootless engine. */
  ids: Ids;
  /** The name by which a container reaches the host's loopback, on engines that have one. */
  hostAlias: string | undefined;
}

export interface Mount {
  source: string;
  target: string;
  writable: boolean;
}

/** Storage of the engine's own. A named one outlives the container; one with no name goes with it. */
export interface Volume {
  name?: string;
  target: string;
}

/** A folder in memory. `size` is such as `512m`. */
export interface Tmpfs {
  target: string;
  size: string;
}

export interface Limits {
  cpu?: number | undefined;
  memoryGiB?: number | undefined;
}

/** Plain data, and no secret: `--dry-run` prints it and the record keeps it. */
export interface ContainerSpec {
  name: string;
  hostname: string;
  image: string;
  /** The main process. It runs under an init process, in place of the image's own entry point. */
  command: Argv;
  /** Whom commands run as. The main process, which only idles, may be root. */
  user: Ids;
  labels: Record<string, string>;
  env: Record<string, string>;
  mounts: Mount[];
  volumes?: Volume[];
  tmpfs?: Tmpfs[];
  limits: Limits;
  /** Left out, the engine's ordinary one. `alias` is the container's name there. */
  network?: 'none' | (NetworkSpec & { alias: string }) | undefined;
}

export interface ContainerInfo {
  id: string;
  name: string;
  running: boolean;
  labels: Record<string, string>;
}

export interface ExecRequest {
  argv: Argv;
  user: Ids;
  /** Not for secrets: these reach a command line. */
  env: Record<string, string>;
  stdin: boolean;
  tty: boolean;
}

/**
 * Where sandboxes run. Every method throws an error that starts with ENGINE_ (MISSING, DOWN, DENIED), and names the
 * fix, when the engine itself cannot be used.
 */
export interface Provider {
  readonly id: string;
  readonly images: ImageStore;
  readonly stack?: Stack;
  /** With a reporter it may start the engine's virtual machine. Without one it changes nothing. */
  probe(reporter?: Reporter): Promise<EngineFacts>;
  /** Makes and starts a container. `warnings` are limits that the engine could not apply. */
  createContainer(spec: ContainerSpec): Promise<{ id: string; warnings: string[] }>;
  /** Runs a container to its end as root, with no network, and removes it. */
  runOnce(spec: Pick<ContainerSpec, 'image' | 'command' | 'mounts'>): Promise<void>;
  /** The containers, running or not, that carry all of these labels. One call. */
  list(labels: Record<string, string>): Promise<ContainerInfo[]>;
  /** The host command that runs `request` in the container. */
  execCommand(container: string, request: ExecRequest): Argv;
  start(container: string): Promise<void>;
  /** One that is already stopped, or gone, counts as stopped. */
  stop(container: string): Promise<void>;
  /** Ends it if need be. One that is gone counts as removed. */
  remove(container: string): Promise<void>;
  /** One that is gone counts as removed. Returns false if a container still uses it. */
  removeVolume(name: string): Promise<boolean>;
  rename(container: string, name: string): Promise<void>;
  /** The id of the image that it was made from. The image's name may have moved on since. */
  imageOf(container: string): Promise<string>;
  /** The last lines that the main process printed. */
  logs(container: string): Promise<string>;
}
