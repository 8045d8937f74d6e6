import { expect, test } from 'vitest';
import { normalizePlatform, samePlatform } from '../../../package/lib/host/platform.ts';

test.for([
  ['Linux/X86_64', 'linux/amd64'],
  ['linux/x86-64', 'linux/amd64'],
  ['linux/amd64/v3', 'linux/amd64'],
  ['x64', 'linux/amd64'],
  ['linux/aarch64', 'linux/arm64'],
  ['linux/arm64/v8', 'linux/arm64'],
  ['linux/i386', 'linux/386'],
  ['linux/ia32', 'linux/386'],
  ['linux/armhf', 'linux/arm/v7'],
  ['linux/armel', 'linux/arm/v6'],
  ['linux/arm', 'linux/arm/v7'],
  ['linux/arm/6', 'linux/arm/v6'],
  ['macos/arm64', 'darwin/arm64'],
] as const)('%s is %s', ([spelling, name]) => {
  expect(normalizePlatform(spelling)).toBe(name);
  expect(samePlatform(spelling, name)).toBe(true);
});

test.for([
  ['linux/arm/v6', 'linux/arm/v7'],
  ['linux/arm64', 'linux/amd64'],
  ['windows/amd64', 'linux/amd64'],
] as const)('%s differs from %s', ([one, other]) => expect(samePlatform(one, other)).toBe(false));
