import type { Sandbox, World } from '../create-world.ts';

/** What the contract suite needs of the provider under test. */
export interface Target {
  id: string;
  /** Gives the world the variables and programs that lead there, and its clean-up. Returns the `sandbox` settings. */
  connect(world: World): Promise<object>;
  /** The names of all that this world has there and that costs something: containers, Pods, claims, snapshots. */
  holdings(world: World): Promise<string[]>;
  /** Whether the sandbox takes compute there now. */
  computes(world: World, sandbox: Sandbox): Promise<boolean>;
  /** Destroys a sandbox's compute and its files, behind the product's back. */
  destroy(world: World, sandbox: Sandbox): Promise<void>;
  /** Cuts this world's open connections to it, as a network fault would. New ones work. */
  dropConnections?(world: World): Promise<void>;
  /** Makes it silent for this world: connections open, and nothing answers. Returns what ends that. */
  silence?(world: World): Promise<() => Promise<void>>;
  /** Where a server must listen for sandboxes to reach it. */
  network?: { namespace: string; bridgeIp: string } | undefined;
}
