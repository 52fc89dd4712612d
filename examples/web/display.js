// What the two halves of the page have in common.

export const element = (id) => document.getElementById(id);

export function say(id, text, failed = false) {
  element(id).textContent = text;
  element(id).className = failed ? "failed" : "";
}

// RGBA bytes from black through orange to white, over the `range` of decibels below `peak`.
export function glow(decibels, peak, range) {
  const heat = decibels.sub(peak).div(range).add(1).max(0).mul(255).expandDims(-1);
  const channel = heat.broadcast([...decibels.shape, 4]).coordinate(-1);
  const blue = heat.mul(0.6).max(heat.mul(3).sub(450));
  const colour = channel.less(2).select(heat.mul(2.2).sub(channel.mul(150)), blue);
  return channel.less(3).select(colour, 255).cast("u8");
}
