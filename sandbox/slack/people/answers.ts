import { until } from '../../until.ts';
import { plainText } from '../blocks/plain-text.ts';
import type { Message } from '../messages.ts';
import type { View } from '../views.ts';
import type { Which } from './actions.ts';
import type { Person } from './person.ts';

/** Clicks, and waits for the modal that it opens or redraws. */
export async function opens(person: Person, target: Message | View, actionId: string, which?: Which): Promise<View> {
  const before = person.modal;
  await person.click(target, actionId, which);
  return until(`the modal of ${actionId}`, () => person.modal !== before && settled(person.modal));
}

/** Does something, and waits for what the person is then told in private. */
export async function isTold(person: Person, act: () => Promise<unknown>): Promise<string> {
  const [modal, said] = [person.modal, person.ephemerals.length];
  await act();
  const news = (): Message | View | undefined =>
    person.ephemerals[said] ?? (person.modal === modal ? undefined : person.modal);
  return plainText(await until('a private answer', () => settled(news())));
}

/** A slow answer is preceded by a placeholder. */
function settled<T extends Message | View>(answer: T | undefined): T | undefined {
  return plainText(answer).includes('Working on it') ? undefined : answer;
}
