// The ways to bring one's own video: a file, a drop, or the camera.
import { byId, data } from "dom";
import { address, latest } from "pages/server";

const LONGEST_RECORDING_MS = 30_000;
const uploading = latest();

export function acceptVideos(use, say) {
  async function upload(file) {
    if (!file) return;
    if (/\.json$/i.test(file.name) && file.size > data.savedLimit) {
      throw new Error(`${file.name} is larger than ${data.savedLimit / 2 ** 20} MB, the limit for a saved explanation.`);
    }
    if (file.size > data.uploadLimit) throw new Error(`${file.name} is too large: the limit is ${data.uploadLimit / 2 ** 30} GB.`);
    const { video } = await say(`Uploading ${file.name}…`, uploading(address("upload", { name: file.name }), file));
    await use({ video, title: file.name, credit: `${file.name}: yours alone, and deleted when the app stops.`, questions: [] });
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
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    upload(event.dataTransfer.files[0]);
  };

  const [button, camera] = [byId("record"), byId("camera")];
  let recorder;
  button.onclick = async () => {
    if (recorder?.state === "recording") return recorder.stop();
    // Browsers allow no webcam over plain HTTP. A phone's own camera picker needs no permission.
    if (!navigator.mediaDevices) return byId("capture").click();
    const stream = await navigator.mediaDevices.getUserMedia({ video: true }).catch(() => {
      throw new Error("The camera is not available; allow it in the browser, or upload a recording.");
    });
    recorder = new MediaRecorder(stream);
    const timer = setTimeout(() => recorder.stop(), LONGEST_RECORDING_MS);
    recorder.ondataavailable = ({ data: recording }) => {
      clearTimeout(timer);
      stream.getTracks().forEach((track) => track.stop());
      camera.hidden = true;
      button.textContent = "Use the camera";
      upload(new File([recording], `camera.${recording.type.includes("mp4") ? "mp4" : "webm"}`));
    };
    recorder.start();
    Object.assign(camera, { srcObject: stream, hidden: false });
    button.textContent = "■ Stop and ask";
  };
}
