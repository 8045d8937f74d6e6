import { join } from 'node:path';
import { INSIDE } from '../../host/paths.ts';
import { checkAccess, type ModelAccess } from '../access.ts';
import type { AgentAdapter } from '../adapter.ts';
import { JSON_FORMAT, plantSeeds, type Seed, type Table, tableAt } from '../seed.ts';

const HOME = `${INSIDE.home}/.claude`;
/** Claude Code remembers a key by this many of its last characters. */
const KEY_SUFFIX_LENGTH = 20;

const ACCESS: ModelAccess = {
  agentName: 'Claude Code',
  keys: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_OAUTH_TOKEN'],
  baseUrl: 'ANTHROPIC_BASE_URL',
  login: 'claude auth login',
};

const SEEDS: readonly Seed[] = [
  {
    file: '.claude.json',
    format: JSON_FORMAT,
    apply(state, env) {
      state.hasCompletedOnboarding = true;
      tableAt(tableAt(state, 'projects'), INSIDE.workspace).hasTrustDialogAccepted = true;
      if (env.ANTHROPIC_API_KEY) approveKey(tableAt(state, 'customApiKeyResponses'), env.ANTHROPIC_API_KEY);
    },
  },
  {
    file: 'settings.json',
    format: JSON_FORMAT,
    apply(settings) {
      settings.skipDangerousModePermissionPrompt = true;
    },
  },
];

function approveKey(responses: Table, key: string): void {
  const suffix = key.trim().slice(-KEY_SUFFIX_LENGTH);
  const approved: unknown[] = Array.isArray(responses.approved) ? responses.approved : [];
  if (!approved.includes(suffix)) responses.approved = [...approved, suffix];
  if (Array.isArray(responses.rejected)) responses.rejected = responses.rejected.filter((other) => other !== suffix);
}

export const claudeCode: AgentAdapter = {
  id: 'claude-code',
  name: ACCESS.agentName,
  install: { type: 'npm', cmd: '@anthropic-ai/claude-code' },
  home: HOME,
  hostHome: ({ home, env }) => env.CLAUDE_CONFIG_DIR || join(home, '.claude'),
  carry: {
    files: ['CLAUDE.md', 'rules', 'skills', 'agents', 'commands', 'output-styles', 'keybindings.json'],
    settings: [
      {
        from: 'settings.json',
        to: 'settings.json',
        format: JSON_FORMAT,
        keys: ['model'],
        hostOnly: ['hooks', 'apiKeyHelper', 'statusLine'],
      },
    ],
    hostOnly: ['plugins'],
  },
  unattended: ['claude', '--dangerously-skip-permissions'],
  headless: ['claude', '--dangerously-skip-permissions', '-p'],
  aliases: ['claude-yolo', 'cy'],
  env: {
    // Moves .claude.json into the home too, so that one folder holds everything.
    CLAUDE_CONFIG_DIR: HOME,
    // Without it the unattended flag is refused for uid 0.
    IS_SANDBOX: '1',
    DISABLE_AUTOUPDATER: '1',
  },
  passEnv: {
    secret: [...ACCESS.keys, 'ANTHROPIC_CUSTOM_HEADERS'],
    plain: [ACCESS.baseUrl, 'ANTHROPIC_MODEL', 'CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC'],
  },
  hooks: {
    prepare: { run: ({ env }) => checkAccess(ACCESS, env) },
    'before-container-create': { run: (context) => plantSeeds(SEEDS, context) },
    'before-enter': { run: (context) => plantSeeds(SEEDS, context) },
  },
};
