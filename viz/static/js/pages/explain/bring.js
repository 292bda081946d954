// The ways to bring one's own video: a file, a drop, or the camera.
import { byId, data } from "dom";
import * as api from "pages/explain/api";
import { during } from "pages/explain/status";

const LONGEST_RECORDING_MS = 30_000;

/** `use` is given each upload, as the list of videos has it. */
export function acceptVideos(use) {
  let request = new AbortController();

  async function upload(file) {
    if (!file) return;
    if (/\.json$/i.test(file.name) && file.size > data.savedLimit) {
      throw new Error(
        `${file.name} is larger than ${data.savedLimit / 2 ** 20} MB, the limit for a saved explanation.`,
      );
    }
    if (file.size > data.uploadLimit)
      throw new Error(`${file.name} is too large: the limit is ${data.uploadLimit / 2 ** 30} GB.`);
    request.abort();
    request = new AbortController();
    use(await during(`Uploading ${file.name}…`, api.upload(file, request.signal)));
  }

  for (const input of [byId("file"), byId("capture")]) {
    input.onchange = () => {
      const [file] = input.files;
      input.value = "";
      return upload(file);
    };
  }
  document.body.ondragover = () => false;
  document.body.ondrop = (event) => {
    const file = event.dataTransfer?.files[0];
    if (!file) return;
    event.preventDefault();
    upload(file);
  };
  // Browsers allow no webcam over plain HTTP. A phone's own camera picker needs no permission.
  byId("record").onclick = () => (navigator.mediaDevices ? record().then(upload) : byId("capture").click());
}

/** The recording, or null if it was given up. */
async function record() {
  const stream = await navigator.mediaDevices.getUserMedia({ video: true }).catch(() => {
    throw new Error("The camera is not available; allow it in the browser, or upload a recording.");
  });
  const [dialog, recorder] = [byId("recording"), new MediaRecorder(stream)];
  const timer = setTimeout(() => dialog.close("ask"), LONGEST_RECORDING_MS);
  byId("camera").srcObject = stream;
  dialog.returnValue = "";
  dialog.onclose = () => recorder.stop();
  dialog.showModal();
  recorder.start();
  const { data: recording } = await new Promise((resolve) => recorder.addEventListener("dataavailable", resolve));
  clearTimeout(timer);
  for (const track of stream.getTracks()) track.stop();
  return dialog.returnValue === "ask"
    ? new File([recording], `camera.${recording.type.includes("mp4") ? "mp4" : "webm"}`)
    : null;
}
