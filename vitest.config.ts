import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // The slow files mostly wait on real timeouts, so a few run side by side even on two cores.
    maxWorkers: 3,
    // Generous, because tests wait on real servers: a limit here catches a hang, it does not measure speed.
    testTimeout: 120_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 60_000, interval: 50 } },
  },
});
