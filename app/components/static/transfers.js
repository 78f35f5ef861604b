// Files in and out, over the component's own connection. Each question has a number, which its answer repeats.
import { offer } from "./saving.js";

function base64(blob) {
  return new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onerror: reject, onload: () => resolve(reader.result.split(",")[1] ?? "") });
    reader.readAsDataURL(blob);
  });
}

export function transfers(model) {
  const waiting = new Map();
  let asked = 0;

  function ask(name, ...given) {
    model.send_msg([name, ++asked, ...given]);
    return new Promise((resolve, reject) => waiting.set(asked, { resolve, reject }));
  }

  model.on("msg:custom", ({ number, value, error }) => {
    error === undefined ? waiting.get(number)?.resolve(value) : waiting.get(number)?.reject(new Error(error));
    waiting.delete(number);
  });

  return {
    async upload(file, onProgress) {
      const step = await ask("upload", file.name, file.size);
      const unread = () => Promise.reject(new Error(`${file.name} could not be sent. If it is a folder, drop its files.`));
      let sent = 0;
      do {
        await ask("chunk", await base64(file.slice(sent, (sent += step))).catch(unread));
        onProgress(Math.min(sent / file.size, 1));
      } while (sent < file.size);
    },
    async download(what) {
      const { name, data } = await ask("download", what);
      offer(new Blob([data]), name);
    },
  };
}
