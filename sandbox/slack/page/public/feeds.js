// The three things that scroll: a channel, a thread, and the Home tab.
import { drawBlocks } from './blocks.js';
import { formatDate } from './dates.js';
import { button, el, sync } from './dom.js';

const NEAR_END = 60;

export function showChannel(feed, { messages }, channel, openThread) {
  const rows = messages
    .filter((message) => message.channel === channel && (!message.thread_ts || message.broadcast))
    .map((message) => ({ message, replies: repliesTo(message.ts, messages).length }))
    .filter(({ message, replies }) => !message.deleted || replies > 0);
  fill(feed, channel, rows.length > 0 ? rows : [{ note: 'No messages yet.' }], ({ message, replies }) => {
    const open = () => openThread(message.thread_ts ?? message.ts);
    const above = message.broadcast && button('origin', open, 'replied to a thread');
    return drawMessage(message, above, replies > 0 && button('replies', open, countReplies(replies)));
  });
}

export function showThread(feed, { messages }, ts) {
  const parent = messages.filter((message) => message.ts === ts);
  const replies = messages.filter((message) => message.thread_ts === ts && !message.deleted);
  const row = (message) => ({ message });
  const rows = [...parent.map(row), { note: countReplies(repliesTo(ts, messages).length) }, ...replies.map(row)];
  fill(feed, ts, rows, ({ message }) =>
    drawMessage(message, message.broadcast && el('p.hint', {}, 'Also sent to the channel')),
  );
}

export function showHome(feed, { home }) {
  if (feed.dataset.shows !== 'home') feed.scrollTop = 0;
  feed.dataset.shows = 'home';
  sync(feed, [home ?? {}], ({ blocks, id }) =>
    blocks ? el('div.home', {}, drawBlocks(blocks, id)) : el('p.note', {}, 'Nothing here yet.'),
  );
}

/** Follows new messages. A reader who has scrolled back is moved only for an answer to what they did. */
function fill(feed, subject, rows, draw) {
  const answer = rows.findLast(({ message }) => message?.onlyFor)?.message.ts ?? '';
  const isAtEnd = feed.scrollHeight - feed.scrollTop - feed.clientHeight < NEAR_END;
  const follows = isAtEnd || feed.dataset.shows !== subject || answer > feed.dataset.answer;
  Object.assign(feed.dataset, { shows: subject, answer });
  sync(feed, rows, (row) => (row.note ? el('p.note', {}, row.note) : draw(row)));
  if (follows) feed.scrollTop = feed.scrollHeight;
}

function drawMessage({ ts, blocks, onlyFor, edits, deleted }, above, below) {
  const article = el(
    `article.message.${onlyFor ? 'ephemeral' : ''}.${deleted ? 'deleted' : ''}`,
    {},
    el('img', { src: '/bot.svg', alt: '' }),
    el(
      'header',
      {},
      el('b', {}, 'stuckbot'),
      el('span.badge', {}, 'APP'),
      el('time.hint', {}, formatDate(Number(ts), '{time}')),
      edits > 0 && el('span.hint', {}, '(edited)'),
      onlyFor && el('span.hint.private', {}, 'Only visible to you'),
    ),
    el('div.content', {}, above, drawBlocks(blocks, ts), below),
  );
  article.dataset.ts = ts;
  return article;
}

function repliesTo(ts, messages) {
  return messages.filter(({ thread_ts, onlyFor, deleted }) => thread_ts === ts && !onlyFor && !deleted);
}

function countReplies(amount) {
  return amount === 1 ? '1 reply' : `${amount} replies`;
}
