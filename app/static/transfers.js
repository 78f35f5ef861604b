// Files in and out. Both go over HTTP, so that their size is no concern of the websocket's.

import { offer } from "./saving.js";

function address(path, query = {}) {
  return `${path}?${new URLSearchParams({ tab: sessionStorage.getItem("zonoscope-tab"), ...query })}`;
}

async function accepted(response) {
  const page = response.headers.get("Content-Type")?.startsWith("text/html");
  if (!response.ok) throw new Error(page ? `The server answered ${response.status}: reload the page.` : await response.text());
  return response;
}

// Asks first, so that a file past the limits is refused before any of it is sent.
export async function upload(file, onProgress) {
  const { name, size } = file;
  await accepted(await fetch(address("upload", { name, size }), { method: "PUT", body: "" }));
  await new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("PUT", address("upload", { name }));
    request.upload.onprogress = ({ loaded }) => onProgress(loaded / size);
    request.onload = () => (request.status === 200 ? resolve() : reject(new Error(request.responseText)));
    request.onerror = () => reject(new Error(`${name} could not be sent. If it is a folder, drop its files.`));
    request.send(file);
  });
}

export async function download(what) {
  const response = await accepted(await fetch(address(`download/${what}`)));
  offer(await response.blob(), decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]));
}
