// The websocket to the server. It comes back by itself, to the same tab, after a reload or a dropped link.

const RETRY_MS = 1000;
const PAINT_WAIT_MS = 500;

export function connect({ onOpen, onNews, onClose }) {
  let socket;
  let sent = 0;

  function open() {
    const address = new URL(`socket?tab=${encodeURIComponent(sessionStorage.getItem("zonoscope-tab") ?? "")}`, location.href);
    address.protocol = address.protocol.replace("http", "ws");
    socket = new WebSocket(address);
    socket.onopen = () => {
      sent = 0;
      onOpen();
    };
    socket.onclose = () => {
      onClose();
      setTimeout(open, RETRY_MS);
    };
    socket.onmessage = async (event) => {
      const news = JSON.parse(event.data);
      sessionStorage.setItem("zonoscope-tab", news.tab);
      await onNews(news).catch(reportError);
      acknowledgeAfterPaint(event.target);
      document.body.dataset.handled = !news.ordered && news.handled >= sent;
      document.body.dataset.busy = news.busy || news.handled < sent;
    };
  }

  open();
  return function send(...request) {
    if (socket.readyState !== WebSocket.OPEN) return;
    sent += 1;
    document.body.dataset.handled = false;
    document.body.dataset.busy = true;
    socket.send(JSON.stringify(request));
  };
}

// A hidden page never paints, so the wait has an end.
function acknowledgeAfterPaint(socket) {
  const painted = new Promise(requestAnimationFrame);
  const tired = new Promise((resolve) => setTimeout(resolve, PAINT_WAIT_MS));
  Promise.race([painted, tired]).then(() => socket.readyState === WebSocket.OPEN && socket.send('["painted"]'));
}
