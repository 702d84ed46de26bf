function takeToken() {
  if (!location.hash.startsWith("#token=")) return false;
  sessionStorage.token = decodeURIComponent(location.hash.slice("#token=".length));
  history.replaceState(null, "", location.pathname);
  return true;
}
takeToken();
addEventListener("hashchange", () => takeToken() && location.reload());

/** A request under /api/runs, which posts if it has a body. A refusal is thrown as an Error. */
export async function send(path, body) {
  const headers = { "Content-Type": "application/json" };
  if (sessionStorage.token) headers.Authorization = `Bearer ${sessionStorage.token}`;
  const options = { method: body ? "POST" : "GET", headers, body: body && JSON.stringify(body) };
  const response = await fetch(`api/runs${path}`, options).catch(() => {
    throw new Error("the server does not answer. Is it still running?");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw new Error(error ?? `the server failed with status ${response.status}`);
}

export const ask = async (path, body) => (await send(path, body)).json();
