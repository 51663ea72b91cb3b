import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/lab/*.lab.ts'],
    reporters: ['verbose'],
    disableConsoleIntercept: true,
    // Emulated machines are slow, and much slower on a busy host. These limits only end a hang.
    testTimeout: 1_800_000,
    hookTimeout: 1_800_000,
    expect: { poll: { timeout: 600_000, interval: 250 } },
  },
});
