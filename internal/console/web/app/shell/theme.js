const themes = ["system", "light", "dark"];

export const currentTheme = () => localStorage.getItem("theme") ?? themes[0];

export function applyTheme() {
  document.documentElement.dataset.theme = currentTheme();
}

export function nextTheme() {
  localStorage.setItem("theme", themes[(themes.indexOf(currentTheme()) + 1) % themes.length]);
  applyTheme();
}
