import { isIP } from 'node:net';
import { unescape } from 'node:querystring';
import { inRanges, normalHost, splitPort, targetOfUrl } from './hosts.mjs';
import { Refusal } from './refusal.mjs';

/** The host's proxy for this target, with the headers that it wants. Nothing if the target is reached directly. */
export function proxyFor(target, { http, https, except = '' } = {}) {
  const written = target.secure || target.tunnel ? https || http : http;
  if (!written || isExcepted(target, except)) return undefined;
  const text = written.includes('://') ? written : `http://${written}`;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const proxy = url && targetOfUrl(url);
  if (!proxy) throw new Refusal(502, "The sandbox's gateway can use only an http:// or https:// proxy");
  const login = Buffer.from(`${unescape(url.username)}:${unescape(url.password)}`).toString('base64');
  return { ...proxy, headers: url.username || url.password ? [['Proxy-Authorization', `Basic ${login}`]] : [] };
}

/** `except` is read as NO_PROXY. */
function isExcepted({ host, port }, except) {
  const entries = except.split(/[\s,]+/);
  if (entries.includes('*') || inRanges(entries)(host)) return true;
  return entries.map(splitPort).some((entry) => {
    const name = normalHost(entry.host.replace(/^\*?\./, ''));
    if (!name || (entry.port ?? port) !== port) return false;
    return host === name || (!isIP(host) && host.endsWith(`.${name}`));
  });
}
