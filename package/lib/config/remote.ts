import * as v from 'valibot';
import { section, setting, text } from './fields.ts';

// These values reach the command lines of ssh and kubectl, so none may start with a hyphen.

/** ssh puts the name into a ProxyCommand, which a shell reads. */
const SSH_HOST = /^(ssh:\/\/)?([\w][\w.@+-]*@)?[\w[][\w.:%+[\]-]*$/;
const NAME = /^(?![\s-])[^\x00-\x1f\x7f-\x9f]+$/;
const NAMESPACE = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;
const QUANTITY = /^(?=[\d.]*[1-9])\d+(\.\d+)?[MGT]i?$/;
const REGISTRY = /^[A-Za-z0-9][A-Za-z0-9.-]*(:\d+)?(\/[a-z0-9][a-z0-9._-]*)*$/;

export const sshSchema = section(
  {
    host: setting(
      text(SSH_HOST, 'a name that ssh knows, such as "build-box" or "me@example.com"'),
      'The machine, as you would name it to ssh.',
    ),
  },
  'an object, such as {"host": "build-box"}',
);

export const kubernetesSchema = section(
  {
    context: setting(text(NAME, 'the name of a kubectl context'), "The cluster's context. Default: the current one."),
    namespace: setting(
      text(NAMESPACE, 'a namespace of lower-case letters, digits and "-"'),
      "Where the Pods go. Default: the context's namespace.",
    ),
    storage: setting(text(QUANTITY, 'a size with its unit, such as "10Gi"'), "The size of each sandbox's claim."),
    registry: setting(
      text(REGISTRY, 'a registry and perhaps a path, such as "registry.example.com/team"'),
      'Where the images that we build are pushed, for the cluster to pull.',
    ),
  },
  'an object, such as {"namespace": "agents"}',
);

export const modalSchema = section(
  {
    environment: setting(
      text(/^[A-Za-z0-9][\w.-]*$/, 'the name of a Modal environment, such as "main"'),
      "The Modal environment. Default: your profile's.",
    ),
  },
  'an object, such as {"environment": "main"}',
);

export const pluginsSchema = v.array(text(NAME, "a module's path or a package's name"), 'a list of modules');
