import { join } from 'node:path';
import { INSIDE } from '../../host/paths.ts';
import { checkAccess, type ModelAccess } from '../access.ts';
import type { AgentAdapter } from '../adapter.ts';
import { withFlags } from '../conversations.ts';
import { JSONC_FORMAT, plantSeeds, type Seed, tableAt } from '../seed.ts';

const ACCESS: ModelAccess = {
  agentName: 'Gemini CLI',
  keys: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
  baseUrl: 'GOOGLE_GEMINI_BASE_URL',
  login: 'NO_BROWSER=true gemini',
};

const SEEDS: readonly Seed[] = [
  {
    file: 'settings.json',
    format: JSONC_FORMAT,
    apply(settings, env) {
      const general = tableAt(settings, 'general');
      general.enableAutoUpdate ??= false;
      general.enableAutoUpdateNotification ??= false;
      // Without this it asks how to sign in, even when it has a key.
      const method = signInMethod(env);
      if (method) tableAt(tableAt(settings, 'security'), 'auth').selectedType ??= method;
    },
  },
];

function signInMethod(env: Readonly<Record<string, string>>): string | undefined {
  if (env.GOOGLE_GENAI_USE_VERTEXAI === 'true') return 'vertex-ai';
  if (env.GEMINI_API_KEY) return 'gemini-api-key';
  return env.GOOGLE_API_KEY ? 'vertex-ai' : undefined;
}

export const geminiCli: AgentAdapter = {
  id: 'gemini-cli',
  name: ACCESS.agentName,
  install: { type: 'npm', cmd: '@google/gemini-cli' },
  minNode: '20',
  home: `${INSIDE.home}/.gemini`,
  hostHome: ({ home, env }) => join(env.GEMINI_CLI_HOME || home, '.gemini'),
  carry: {
    // Of two skills with one name, it prefers the one in ~/.agents.
    files: [
      'GEMINI.md',
      { from: '~/.agents/skills', to: 'skills' },
      'skills',
      'commands',
      'agents',
      'keybindings.json',
    ],
    settings: [
      {
        from: 'settings.json',
        to: 'settings.json',
        format: JSONC_FORMAT,
        keys: [
          'model.*',
          'modelConfigs.*',
          'agents.overrides.*.modelConfig',
          'context.fileName',
          'general.vimMode',
          'ui.*',
          'privacy.usageStatisticsEnabled',
        ],
        hostOnly: [
          'hooks',
          'mcpServers',
          'mcp.serverCommand',
          'tools.discoveryCommand',
          'tools.callCommand',
          'tools.sandbox',
        ],
      },
    ],
    hostOnly: ['extensions', '.env'],
  },
  projectPaths: ['.gemini'],
  unattended: ['gemini', '--yolo'],
  headless: ['gemini', '--yolo'],
  resume() {
    return withFlags(this, '--resume', 'latest');
  },
  aliases: ['gemini-yolo', 'gy'],
  // In a folder that it does not trust, it ignores --yolo.
  env: { GEMINI_CLI_TRUST_WORKSPACE: 'true' },
  passEnv: {
    secret: [...ACCESS.keys, 'GEMINI_CLI_CUSTOM_HEADERS'],
    plain: [
      'GOOGLE_GEMINI_BASE_URL',
      'GOOGLE_VERTEX_BASE_URL',
      'GEMINI_MODEL',
      'GOOGLE_GENAI_USE_VERTEXAI',
      'GOOGLE_CLOUD_PROJECT',
      'GOOGLE_CLOUD_LOCATION',
    ],
  },
  hooks: {
    prepare: { run: ({ env }) => checkAccess(ACCESS, env) },
    'before-container-create': { run: (context) => plantSeeds(SEEDS, context) },
    'before-enter': { run: (context) => plantSeeds(SEEDS, context) },
  },
};
