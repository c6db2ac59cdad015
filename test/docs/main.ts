// Checks the manual against the code. CONTRIBUTING.md says what a page must do to pass.
import "./links.ts";
import "./reference.ts";
import "./commands.ts";
import "./configs.ts";
import "./snippets.ts";
