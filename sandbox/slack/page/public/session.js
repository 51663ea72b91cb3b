// The page's line to the stand-in: pictures of what one person sees come down, and their acts go up.
import { byId } from './dom.js';

const TOAST_LASTS = 6000;
const LOST = 'The stand-in is not running.';

let user;
let pictures;
let toastTimer;

export function watchAs(id, onPicture) {
  user = id;
  pictures?.close();
  pictures = new EventSource(`/pictures?user=${encodeURIComponent(id)}`);
  pictures.onerror = () => toast(LOST);
  pictures.onmessage = ({ data }) => {
    const picture = JSON.parse(data);
    user = picture.user;
    onPicture(picture);
  };
}

export async function act(fields) {
  const outcome = await fetch('/act', { method: 'POST', body: JSON.stringify({ ...fields, user }) })
    .then((response) => response.json())
    .catch(() => ({ problem: LOST }));
  if (outcome.problem) toast(outcome.problem);
  return outcome;
}

export function toast(text) {
  const element = byId('toast');
  element.textContent = text;
  // Showing it anew lifts it above a modal that opened since.
  element.hidePopover();
  element.showPopover();
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.hidePopover(), TOAST_LASTS);
}
