import type { Exec } from '../host/exec.ts';
import type { HostileFolder } from '../host/hostile.ts';
import type { Host } from '../host/paths.ts';
import type { Argv } from '../host/process.ts';

export type HookPhase = 'prepare' | 'before-container-create' | 'after-container-start' | 'before-enter';

/** Returning nothing means ready. */
export type HookResult = { status: 'ready' } | { status: 'warning' | 'fatal'; message: string; next?: string } | void;

interface BaseContext {
  host: Host;
  /** The variables that the sandbox gets, keys included. */
  env: Readonly<Record<string, string>>;
  /** Aborts at the hook's time limit: hand it to anything that the hook starts. */
  signal: AbortSignal;
}

interface HomeContext extends BaseContext {
  /** The agent's home on the host. The sandbox writes there too. */
  home: HostileFolder;
}

export interface HookContexts {
  prepare: BaseContext;
  'before-container-create': HomeContext;
  'after-container-start': HomeContext & { exec: Exec; workspace: HostileFolder };
  /** Runs before every `exec`, so it gets no way to call the engine. */
  'before-enter': HomeContext;
}

export interface Hook<Phase extends HookPhase> {
  /** 1 to 300000; 30 s if left out. */
  timeoutMs?: number;
  run(context: HookContexts[Phase]): HookResult | Promise<HookResult>;
}

/** One coding agent: plain data and optional hooks. Nothing outside its adapter names it. */
export interface AgentAdapter {
  id: string;
  name: string;
  install: { type: 'npm'; cmd: string };
  /** Where its settings and conversations live inside: an absolute path, kept on the host. */
  home: string;
  /** Starts it with no permission prompts. */
  unattended: Argv;
  /** Runs the prompt on stdin to its end, with no permission prompts. */
  headless: Argv;
  /** Shell functions that start it unattended, long name first. */
  aliases: readonly string[];
  /** Set in every sandbox that has this agent. */
  env: Readonly<Record<string, string>>;
  /** Host variables that go in when they are set. The values of `secret` ones are masked in our output. */
  passEnv: { secret: readonly string[]; plain: readonly string[] };
  hooks: { [Phase in HookPhase]?: Hook<Phase> };
}
