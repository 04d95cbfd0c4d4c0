// Logging in and out, and the tokens that have been typed.
import { asRefusal, call } from "./api.js";
import { redraw } from "./view.js";

/** The cookie cannot be seen from here, so this key of localStorage tells every tab of it. Each login changes its value. */
const SESSION = "has-session";

export const session = {
  /** @type {"unknown" | "locked" | "open"} */
  state: "unknown",
  token: "",
  adminToken: "",
  loginError: "",
  /** Set from a log-out that failed until one has worked, or the session is over. */
  owesLogout: false,
};

export const canLogOut = () => session.state === "open" && localStorage.getItem(SESSION) !== null;

/** A token that was typed belongs to one session. The next person to log in may have only the reading token. */
function forgetTokens() {
  session.token = "";
  session.adminToken = "";
  redraw();
}

/** @param {boolean} isLocked */
export function setLocked(isLocked) {
  if (isLocked !== (session.state === "locked")) forgetTokens();
  session.state = isLocked ? "locked" : "open";
}

/** Whether it worked. */
export async function logIn() {
  const failure = await call("v1/session", { method: "POST", token: session.token.trim() }).catch(asRefusal);
  session.loginError = failure?.status === 401 ? "That token was not accepted." : (failure?.message ?? "");
  redraw();
  if (failure) return false;
  session.owesLogout = false;
  forgetTokens();
  localStorage.setItem(SESSION, String(Date.now()));
  return true;
}

export async function logOut() {
  forgetTokens();
  const failure = await call("v1/session", { method: "DELETE" }).catch(asRefusal);
  session.owesLogout = failure !== undefined;
  redraw();
  if (failure) return;
  localStorage.removeItem(SESSION);
  // So that no record stays in the page.
  location.reload();
}

export function followOtherTabs() {
  addEventListener("storage", ({ key, newValue }) => {
    if (key !== SESSION && key !== null) return;
    forgetTokens();
    session.owesLogout = false;
    // Another tab has logged out.
    if (newValue === null) location.reload();
  });
  // A page that waits behind the Back button hears of no logout.
  addEventListener("pagehide", forgetTokens);
}
