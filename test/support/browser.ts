import { delimiter } from 'node:path';
import { chromium } from 'playwright-core';
import { locate } from '../../sandbox/programs.ts';
import { skipBecause } from './programs.ts';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];

export const DESKTOP = { width: 1360, height: 860 };
export const PHONE = { width: 390, height: 800 };

function findChromium() {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return process.env.STUCKBOT_CHROMIUM || NAMES.map((name) => locate(name, folders)).find(Boolean);
}

/** For `describe.skipIf(noBrowser())`. */
export function noBrowser() {
  return !(findChromium() ?? skipBecause('Cannot find Chromium. Put it on PATH, or its path in STUCKBOT_CHROMIUM.'));
}

export function launchBrowser() {
  return chromium.launch({ executablePath: findChromium(), args: ['--disable-gpu', '--disable-quic'] });
}
