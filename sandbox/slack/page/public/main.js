import { button, byId, el, sync } from './dom.js';
import { showChannel, showHome, showThread } from './feeds.js';
import { showGuide } from './guide.js';
import { setUsers } from './inputs.js';
import { showModals } from './modal.js';
import { act, toast, watchAs } from './session.js';

const HOME = 'home';

let picture;
/** A channel's id or HOME, and the ts of the open thread. */
let place = placeOf(new URL(location.href)) ?? {};

/** Reads a permalink. */
function placeOf(url) {
  const [, channel, seconds, micros] = /^\/archives\/(\w+)\/p(\d+)(\d{6})$/.exec(url.pathname) ?? [];
  if (!channel || url.port !== location.port) return undefined;
  return { channel, thread: url.searchParams.get('thread_ts') ?? `${seconds}.${micros}` };
}

function go(next) {
  place = next;
  document.body.classList.remove('sidebar-open');
  if (place.channel === HOME) void act({ act: 'home' });
  draw();
}

function become(user) {
  sessionStorage.setItem('user', user);
  watchAs(user, (next) => {
    const switched = next.user !== picture?.user;
    picture = next;
    if (switched) go({ channel: picture.channels[0].id, ...place });
    else draw();
  });
}

function draw() {
  const { user, people, channels } = picture;
  setUsers(people);
  const places = [
    ...channels.map(({ id, name, isPrivate }) => ({ id, name, sign: isPrivate ? '🔒' : '#' })),
    { id: HOME, name: 'stuckbot Home', sign: '⌂' },
  ];
  const here = places.find(({ id }) => id === place.channel) ?? places[0];
  const marked = (items, id) => items.map((item) => ({ ...item, current: item.id === id }));
  sync(byId('people'), marked(people, user), drawPerson);
  sync(byId('places'), marked(places, here.id), drawPlace);
  byId('title').textContent = `${here.sign} ${here.name}`;
  byId('composer').hidden = here.id === HOME;
  byId('thread-pane').hidden = !place.thread;
  showGuide(picture.guide);

  if (here.id === HOME) showHome(byId('channel'), picture);
  else showChannel(byId('channel'), picture, here.id, (thread) => go({ ...place, thread }));
  if (place.thread) showThread(byId('thread'), picture, place.thread);
  showModals(picture.modals);
}

function drawPerson({ id, name, current }) {
  return Object.assign(
    button('person', () => become(id), name),
    { ariaPressed: String(current) },
  );
}

function drawPlace({ id, name, sign, current }) {
  const link = button('place', () => go({ channel: id }), el('span', { ariaHidden: 'true' }, sign), name);
  return Object.assign(link, { ariaCurrent: current ? 'page' : null });
}

byId('open-sidebar').onclick = () => document.body.classList.toggle('sidebar-open');
byId('panes').onclick = ({ target }) => {
  if (!byId('sidebar').contains(target)) document.body.classList.remove('sidebar-open');
};
byId('close-thread').onclick = () => go({ channel: place.channel });

byId('composer').onsubmit = async (event) => {
  event.preventDefault();
  const { line } = event.target.elements;
  const typed = line.value.trim();
  if (!typed.startsWith('/')) return toast('The stand-in takes only slash commands. Try /stuck');
  line.value = '';
  const { problem } = await act({ act: 'command', line: typed, channel: place.channel });
  if (problem) line.value ||= typed;
};

document.addEventListener('click', (event) => {
  const link = event.target.closest('a');
  const linked = link && placeOf(new URL(link.href));
  if (!linked) return;
  event.preventDefault();
  go(linked);
});

become(sessionStorage.getItem('user') ?? '');
