import { watch } from "./news.js";

watch();
