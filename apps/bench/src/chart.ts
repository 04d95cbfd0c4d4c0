import type { Row } from "./rows.ts";

const [LABEL_WIDTH, BAR_WIDTH, ROW_HEIGHT] = [190, 420, 30];

/** An SVG bar chart of one measure, with the range of the rounds as a line on each bar. */
export function chartOf(rows: readonly Row[]): string {
  const widthOf = (value: number) => Math.round((BAR_WIDTH * value) / Math.max(...rows.map((row) => row.value.most)));
  const bars = rows.map(({ subject, value: { median, least, most } }, index) => {
    const middle = 55 + index * ROW_HEIGHT;
    return `<text x="${LABEL_WIDTH - 10}" y="${middle + 5}" text-anchor="end">${subject}</text>
<rect x="${LABEL_WIDTH}" y="${middle - 10}" width="${widthOf(median)}" height="20" fill="${subject === "relay" ? "#1f5fbf" : "#b4bcc6"}"/>
<path d="M${LABEL_WIDTH + widthOf(least)} ${middle}H${LABEL_WIDTH + widthOf(most)}" stroke="#14171c"/>
<text x="${LABEL_WIDTH + widthOf(most) + 8}" y="${middle + 5}">${Math.round(median).toLocaleString("en-US")}</text>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" width="690" height="${50 + rows.length * ROW_HEIGHT}" font-family="sans-serif" font-size="14">
<rect width="100%" height="100%" fill="#fff"/>
<text x="${LABEL_WIDTH}" y="26" font-weight="bold">${rows[0]?.measure}, ${rows[0]?.unit}</text>
${bars.join("\n")}
</svg>
`;
}
