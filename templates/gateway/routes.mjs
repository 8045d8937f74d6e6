// What the gateway serves under its own name: /model/<id>/<rest> and /mcp/<service>.
import { unescape } from 'node:querystring';
import { serviceDestination, upstreamDestination } from './destination.mjs';
import { endToEnd, without } from './headers.mjs';
import { targetOfUrl } from './hosts.mjs';
import { headersWithKeys, queryWithKeys, withoutKeys } from './keys.mjs';
import { Refusal } from './refusal.mjs';

const withQuery = (path, ...queries) => [path, queries.filter(Boolean).join('&')].filter(Boolean).join('?');

/** Says how to relay a request for one of the gateway's own paths. */
export function ownRoute(request, url, context) {
  const [, kind, name, rest, query = ''] = /^\/(model|mcp)\/([^/?]+)([^?]*)(?:\?(.*))?$/.exec(url) ?? [];
  const { models, mcp } = context.rules;
  const model = kind === 'model' && models.find(({ id }) => id === name);
  if (model) return modelRoute(request, { model, rest, query }, context);
  if (kind === 'mcp' && Object.hasOwn(mcp, name) && rest.length <= 1) return mcpRoute(new URL(mcp[name]), query);
  throw new Refusal(404, "The sandbox's gateway has no such route");
}

async function modelRoute(request, { model, rest, query }, context) {
  if (request.method === 'TRACE') throw new Refusal(405, 'TRACE would show the key');
  if (!staysBelow(rest)) throw new Refusal(400, "That path could leave the model's base URL");
  const url = new URL(model.upstream);
  const path = rest ? url.pathname.replace(/\/+$/, '') + rest : url.pathname;
  // A compressed error could not be searched for the key.
  const headers = [...without(endToEnd(request), 'accept-encoding'), ['Accept-Encoding', 'identity']];
  return {
    destination: await upstreamDestination(targetOfUrl(url), context),
    path: withQuery(path, url.search.slice(1), queryWithKeys(query, model)),
    headers: headersWithKeys(headers, model),
    censor: (answer) => withoutKeys(answer, model.keys),
  };
}

/** Servers differ in how often they decode, and in what they take for a slash or a dot segment. */
function staysBelow(path) {
  const decoded = unescape(unescape(path));
  return !/%[\da-fu]|[^ -~]|\\|\/\/|\/[. ]+($|[/;?#])/i.test(decoded);
}

async function mcpRoute(url, query) {
  const target = targetOfUrl(url);
  // Against DNS rebinding, the official SDKs accept only a local Host unless they are told of others.
  const destination = await serviceDestination({ ...target, authority: `localhost:${target.port}` });
  return { destination, path: withQuery(url.pathname, url.search.slice(1), query) };
}
