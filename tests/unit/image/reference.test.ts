import { expect, test } from 'vitest';
import { checkImageReference } from '../../../package/lib/image/reference.ts';

const digest = `sha256:${'a'.repeat(64)}`;

test.for([
  'node',
  'node:24-trixie-slim',
  'localhost:5000',
  'localhost:5000/a/b__c--d.e:V_1.0',
  'Registry/app',
  `registry.example/app:1@${digest}`,
  `app@${digest}`,
  'a'.repeat(255),
])('accepts %s', (reference) => expect(() => checkImageReference(reference, 'sandbox.image')).not.toThrow());

test.for([
  ['', 'the name takes'],
  ['Node', 'the name takes'],
  ['--privileged', 'the name takes'],
  ['a//b', 'the name takes'],
  ['a___b', 'the name takes'],
  ['node\nRUN id', 'the name takes'],
  ['a'.repeat(256), 'longer than 255'],
  ['a'.repeat(64), 'an image id'],
  ['node:', 'a tag is'],
  ['node:-x', 'a tag is'],
  ['node:1\n', 'a tag is'],
  [`node:${'1'.repeat(129)}`, 'a tag is'],
  ['node@sha256:abc', 'a digest is'],
  ['[::1]:5000/app', 'the registry must'],
  ['https://registry.example/app', 'the registry must'],
] as const)('refuses %j', ([reference, fault]) =>
  expect(() => checkImageReference(reference, 'sandbox.image')).toThrow(fault),
);
