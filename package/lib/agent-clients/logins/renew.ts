import { join } from 'node:path';
import { hasCode } from '../../host/errors.ts';
import { makeFolder, readText, writeAtomic } from '../../host/files.ts';
import { withLock } from '../../host/lock.ts';
import type { Host } from '../../host/paths.ts';
import { attempt } from '../../host/process.ts';
import { sha256 } from '../../host/text.ts';
import { hostLogin, type AgentLogin, type Stored } from './login.ts';

/** The agents renew only in a token's last five minutes, so asking sooner does nothing. */
const DUE_MS = 4.5 * 60_000;
const RETRY_MS = 2 * 60_000;
const TIMEOUT_MS = 30_000;

export interface Owner {
  id: string;
  name: string;
  login: AgentLogin;
}

export const isDue = (expiresAt: number | undefined): boolean =>
  expiresAt !== undefined && expiresAt - Date.now() < DUE_MS;

export const loginsFolder = (host: Host): string => join(host.stateRoot, 'logins');

/** Whatever may change the host's login does so under this lock. */
export const withHostLogin = <T>(host: Host, { id }: Owner, work: () => Promise<T>): Promise<T> =>
  withLock(join(host.stateRoot, 'locks', `login-${id}`), work);

/** Asks the host's agent to renew, unless another process has, or has just tried in vain. */
export function renewOnHost(
  host: Host,
  owner: Owner,
  { insist }: { insist: boolean },
): Promise<{ login: Stored | undefined; asked: boolean }> {
  const { id, login: spec } = owner;
  return withHostLogin(host, owner, async () => {
    const login = await hostLogin(spec, host);
    if (!login || !isDue(login.expiresAt)) return { login, asked: false };
    const note = join(loginsFolder(host), `${id}.asked`);
    const [digest, time] = readText(note)?.split(' ') ?? [];
    const triedLately = digest === sha256(login.accessToken) && Date.now() - Number(time) < RETRY_MS;
    if (triedLately && !insist) return { login, asked: false };
    writeAtomic(note, `${sha256(login.accessToken)} ${Date.now()}`);
    try {
      // In an empty folder, since an agent runs the hooks of the project that it starts in. It gets no abort signal:
      // ended between spending the old token and saving the new, it would be logged out.
      await attempt(spec.renew, { cwd: makeFolder(join(loginsFolder(host), 'empty')), timeoutMs: TIMEOUT_MS });
    } catch (error) {
      if (!hasCode(error, 'PROGRAM_MISSING', 'PROGRAM_FAILED')) throw error;
    }
    return { login: await hostLogin(spec, host), asked: true };
  });
}

/** Such as "has 3 h 20 min left". */
export function timeLeft(expiresAt: number): string {
  const minutes = Math.ceil((expiresAt - Date.now()) / 60_000);
  if (minutes <= 0) return 'has expired';
  return `has ${minutes >= 60 ? `${Math.floor(minutes / 60)} h ` : ''}${minutes % 60} min left`;
}
