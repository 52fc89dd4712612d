import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

// It is run from the root of the repository, so that it covers the page and the tests too.
export default typescript.config(
  { ignores: ["target", "js/dist", "js/planner"] },
  {
    ...js.configs.recommended,
    languageOptions: { globals: { ...globals.browser, ...globals.worker } },
  },
  {
    files: ["js/src/*.ts"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": "error",
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
    },
  },
  { files: ["tests/**/*.ts"], extends: [typescript.configs.strict] },
);
