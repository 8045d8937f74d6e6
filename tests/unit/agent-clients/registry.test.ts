import { expect, test } from 'vitest';
import { agentEnv, AGENTS, selectAgents } from '../../../package/lib/agent-clients/registry.ts';
import { redact } from '../../../package/lib/host/redact.ts';

const ALL = AGENTS.map(({ id }) => id);

test.for([
  [undefined, ALL],
  [[], ALL],
  [['agent-infra'], ALL],
  [['agent-infra', 'codex'], ['codex']],
  [
    ['codex', 'claude-code', 'codex'],
    ['codex', 'claude-code'],
  ],
] as const)('selects %j', ([tools, ids]) => expect(selectAgents(tools).map(({ id }) => id)).toEqual(ids));

test.for([
  ['codx', 'There is no agent named codx. Did you mean codex?'],
  ['claude', 'There is no agent named claude. Did you mean claude-code?'],
  ['emacs', /^There is no agent named emacs\.$/],
] as const)('refuses %s', ([id, message]) => expect(() => selectAgents([id])).toThrow(message));

test('no two agents share an id, a home or an alias', () => {
  const names = AGENTS.flatMap(({ id, home, aliases }) => [id, home, ...aliases]);
  expect([...new Set(names)]).toEqual(names);
});

test("passes only the selected agents' variables, and masks their secrets", () => {
  const OPENAI_BASE_URL = 'https://me:url-password@models.test/v1';
  const hostEnv = { OPENAI_API_KEY: 'made-up-key\r\n', CODEX_API_KEY: '', OPENAI_BASE_URL, ANTHROPIC_API_KEY: 'other' };
  expect(agentEnv(selectAgents(['codex']), { ...hostEnv, CODEX_HOME: '/on/the/host' })).toEqual({
    CODEX_HOME: '/home/devuser/.codex',
    OPENAI_API_KEY: 'made-up-key',
    OPENAI_BASE_URL,
  });
  expect(redact('made-up-key url-password models.test')).toBe('[REDACTED] [REDACTED] models.test');
});
