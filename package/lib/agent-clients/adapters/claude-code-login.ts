import { basename, isAbsolute, join } from 'node:path';
import { SandboxError } from '../../host/errors.ts';
import type { Host } from '../../host/paths.ts';
import { readIfPossible } from '../../host/text-file.ts';
import { sha256 } from '../../host/text.ts';
import { pick, timeOf, type AgentLogin, type LoginStore } from '../logins/login.ts';
import { fileStore, keychainStore } from '../logins/stores.ts';
import type { Table } from '../seed.ts';
import { tableOf, textOf } from '../values.ts';

const FILE = '.credentials.json';
const FILE_VARIABLE = 'AGENT_INFRA_CLAUDE_CREDENTIALS_FILE';
const LENT = ['accessToken', 'expiresAt', 'scopes', 'subscriptionType', 'rateLimitTier'];
const TOP_LEVEL = [...LENT, 'refreshToken'];

export const claudeHome = ({ home, env }: Host): string => env.CLAUDE_CONFIG_DIR || join(home, '.claude');

/** agent-infra also accepts the tokens at the top level. */
const tokensOf = (document: Table) => tableOf(document.claudeAiOauth ?? pick(document, TOP_LEVEL));

function store(host: Host): LoginStore {
  const { env, home, platform } = host;
  const named = env[FILE_VARIABLE];
  if (named && !isAbsolute(named)) {
    throw new SandboxError('LOGIN_STORE', `${FILE_VARIABLE} is not an absolute path.`, {
      next: 'Correct or unset it, then try again.',
    });
  }
  const file = fileStore(named || join(claudeHome(host), FILE));
  if (named || platform !== 'darwin') return file;
  const suffix = env.CLAUDE_CONFIG_DIR ? `-${sha256(env.CLAUDE_CONFIG_DIR.normalize()).slice(0, 8)}` : '';
  return keychainStore(`Claude Code-credentials${suffix}`, env.USER || basename(home), file);
}

/** Past the limits of carried settings too: without its account, a renewed login would not come back to the host. */
function readState(path: string): Table {
  try {
    return tableOf(JSON.parse(readIfPossible(path)));
  } catch {
    return {};
  }
}

/** One person has a login for each organisation that they are in. */
const accountName = (account: unknown, organization: unknown) =>
  textOf(account) && `${textOf(account)} ${textOf(organization) ?? ''}`;

export const claudeLogin = {
  file: FILE,
  keys: [
    'ANTHROPIC_API_KEY',
    'ANTHROPIC_AUTH_TOKEN',
    'CLAUDE_CODE_OAUTH_TOKEN',
    'AWS_BEARER_TOKEN_BEDROCK',
    'ANTHROPIC_FOUNDRY_API_KEY',
  ],
  command: 'claude auth login',
  store,
  fields: ['claudeAiOauth', ...TOP_LEVEL],
  read(document) {
    const tokens = tokensOf(document);
    const accessToken = textOf(tokens.accessToken);
    if (!accessToken) return undefined;
    return { accessToken, refreshToken: textOf(tokens.refreshToken), expiresAt: timeOf(tokens.expiresAt) };
  },
  lent: (document) => ({ claudeAiOauth: pick(tokensOf(document), LENT) }),
  shared: (document) => ({ claudeAiOauth: tokensOf(document) }),
  renew: ['claude', 'auth', 'status'],
  issuer: {
    url: ({ env }) => env.AI_SANDBOX_CLAUDE_TOKEN_URL || 'https://platform.claude.com/v1/oauth/token',
    clientId: '9d1c250a-e61b-44d9-88ed-5944d1962f5e',
    hostAccount({ env, home }) {
      const state = readState(join(env.CLAUDE_CONFIG_DIR || home, '.claude.json'));
      const { accountUuid, organizationUuid } = tableOf(state.oauthAccount);
      return accountName(accountUuid, organizationUuid);
    },
    accountOf: (answer) => accountName(tableOf(answer.account).uuid, tableOf(answer.organization).uuid),
    renewed(document, answer) {
      const scopes = textOf(answer.scope)?.split(' ');
      const tokens = {
        accessToken: answer.access_token,
        refreshToken: answer.refresh_token,
        expiresAt: Date.now() + (timeOf(answer.expires_in, 1000) ?? 0),
        ...(scopes && { scopes }),
      };
      return document.claudeAiOauth
        ? { ...document, claudeAiOauth: { ...tokensOf(document), ...tokens } }
        : { ...document, ...tokens };
    },
  },
} as const satisfies AgentLogin;
