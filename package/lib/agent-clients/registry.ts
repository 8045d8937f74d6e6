import { SandboxError } from '../host/errors.ts';
import type { Host } from '../host/paths.ts';
import { credentialSpellings, registerSecret } from '../host/redact.ts';
import { didYouMean, printable } from '../host/text.ts';
import type { AgentAdapter } from './adapter.ts';
import { claudeCode } from './adapters/claude-code.ts';
import { codex } from './adapters/codex.ts';

// oxfmt-ignore
export const AGENTS: readonly AgentAdapter[] = [
  claudeCode,
  codex,
];

/** agent-infra's configs list its own command line among the tools. */
const NOT_AN_AGENT = 'agent-infra';

/** The agents that `tools` names, in its order; all of them if it names none. */
export function selectAgents(tools: readonly string[] | undefined): AgentAdapter[] {
  const ids = [...new Set(tools)].filter((id) => id !== NOT_AN_AGENT);
  return ids.length === 0 ? [...AGENTS] : ids.map(findAgent);
}

function findAgent(id: string): AgentAdapter {
  const found = AGENTS.find((agent) => agent.id === id);
  if (found) return found;
  const ids = AGENTS.map((agent) => agent.id);
  // People name an agent by its program, which is too far from the id to count as a misspelling.
  const meant = AGENTS.find(({ unattended }) => unattended[0] === id)?.id ?? id;
  throw new SandboxError('UNKNOWN_AGENT', `There is no agent named ${printable(id)}.${didYouMean(meant, ids)}`, {
    next: `The ids for sandbox.tools are: ${ids.join(', ')}.`,
  });
}

/** The variables that these agents get. Their secrets are masked in our output from here on. */
export function agentEnv(agents: readonly AgentAdapter[], hostEnv: Host['env']): Record<string, string> {
  const env: Record<string, string> = {};
  for (const { env: fixed, passEnv } of agents) {
    Object.assign(env, fixed);
    for (const name of [...passEnv.secret, ...passEnv.plain]) {
      // A key read from a file often ends in a line break, which no HTTP header may hold.
      const value = hostEnv[name]?.trim();
      if (!value) continue;
      env[name] = value;
      for (const secret of passEnv.secret.includes(name) ? [value] : credentialSpellings(value)) registerSecret(secret);
    }
  }
  return env;
}
