import { timeLeft } from '../agent-clients/logins/renew.ts';
import { style } from '../host/style.ts';
import { printable } from '../host/text.ts';
import { refreshAllLogins } from '../sandbox/logins/refresh-all.ts';
import type { Command } from './command.ts';
import { columns } from './layout.ts';

export const run: Command = async (_input, context) => {
  const { rows, problems: errors } = await refreshAllLogins(context);
  const data = rows.map(({ project, branch, id, agent, login, changed, expiresAt }) => ({
    project,
    branch,
    id,
    agent,
    login,
    updated: changed,
    expiresAt: expiresAt ? new Date(expiresAt).toISOString() : null,
  }));
  if (rows.length === 0) return { data, errors, text: 'No logins to refresh.' };
  const header = ['PROJECT', 'BRANCH', 'AGENT', 'LOGIN', 'RESULT', 'EXPIRY'].map(style.bold);
  const lines = rows.map(({ project, branch, name, login, changed, expiresAt }) => [
    project,
    printable(branch),
    name,
    login,
    changed ? 'updated' : 'unchanged',
    expiresAt ? timeLeft(expiresAt).replace('has ', '') : '-',
  ]);
  return { data, errors, text: columns([header, ...lines]) };
};
