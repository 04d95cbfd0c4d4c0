import { call } from "./api.js";
import { byId, setText } from "./dom.js";
import { warn } from "./warnings.js";

/** @param {boolean} isLocked */
export function showLocked(isLocked) {
  byId("login").hidden = !isLocked;
  byId("main").hidden = isLocked;
  byId("logout").hidden = isLocked || !localStorage.getItem("has-session");
}

/** @param {() => unknown} onLogin */
export function handleSessions(onLogin) {
  byId("login").addEventListener("submit", async (event) => {
    event.preventDefault();
    const failure = await call("v1/session", { method: "POST", token: byId("token").value.trim() }).catch(
      (error) => error,
    );
    setText(byId("login-error"), failure?.status === 401 ? "That token was not accepted." : (failure?.message ?? ""));
    if (failure) return;
    byId("token").value = "";
    // The cookie cannot be seen from here.
    localStorage.setItem("has-session", "yes");
    onLogin();
  });
  byId("logout").addEventListener("click", async () => {
    const failure = await call("v1/session", { method: "DELETE" }).catch((error) => error);
    warn("logout", failure ? `You are still logged in. ${failure.message}` : "");
    if (failure) return;
    localStorage.removeItem("has-session");
    // So that no record stays in the page.
    location.reload();
  });
}
