import js from "@eslint/js";
import globals from "globals";

const markup = "Users' and minions' text must stay text.";

export default [
  { ignores: ["third_party"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "prefer-const": "error",
      "no-restricted-syntax": [
        "error",
        { selector: "Identifier[name=/^(innerHTML|outerHTML|insertAdjacentHTML|dangerouslySetInnerHTML)$/]", message: markup },
        { selector: "TemplateElement[value.raw=/innerHTML/i]", message: markup },
      ],
    },
  },
  { files: ["test/**"], languageOptions: { globals: globals.node } },
];
