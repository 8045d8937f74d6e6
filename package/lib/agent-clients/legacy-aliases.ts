import { shellWords } from '../host/text.ts';
import type { AgentAdapter } from './adapter.ts';

// Before there was a managed block, agent-infra wrote a file of plain aliases.

/** Its aliases for agents that we have no adapter for. Left in, they would start those agents on the host. */
const OTHER_AGENT = /^alias (?:[a-z]+-yolo|[a-z]y)='.*; tput ed'$/;

/** Undefined if `text` is not such a file; `stock` if we can tell that nothing in it is the user's. */
export function legacyKind(text: string, agents: readonly AgentAdapter[]): 'stock' | 'customised' | undefined {
  const lines = text
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
  const known = agents.flatMap(({ aliases, unattended }) =>
    aliases.map((name) => ({ start: `alias ${name}=`, stock: `alias ${name}='${shellWords(unattended)}; tput ed'` })),
  );
  const isLegacy = (line: string) => known.some(({ start }) => line.startsWith(start)) || OTHER_AGENT.test(line);
  if (lines.length === 0 || !lines.every(isLegacy)) return undefined;
  return lines.every((line) => known.some(({ stock }) => line === stock)) ? 'stock' : 'customised';
}
