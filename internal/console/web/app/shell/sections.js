import { Activity } from "../pages/activity.js";
import { Audit } from "../pages/audit.js";
import { Dashboard } from "../pages/dashboard.js";
import { Devices } from "../pages/devices.js";
import { Events } from "../pages/events.js";
import { File, Files } from "../pages/files.js";
import { Groups } from "../pages/groups.js";
import { Job } from "../pages/job.js";
import { Keys } from "../pages/keys.js";
import { Masters } from "../pages/masters.js";
import { Minion } from "../pages/minion.js";
import { Minions } from "../pages/minions.js";
import { PatchRun } from "../pages/patches.js";
import { Pillar, Pillars } from "../pages/pillar.js";
import { Plan } from "../pages/plan.js";
import { Plans } from "../pages/plans.js";
import { Reports } from "../pages/reports.js";
import { Role, Roles } from "../pages/roles.js";
import { Run } from "../pages/run.js";
import { SavedJob } from "../pages/saved-job.js";
import { SavedJobs } from "../pages/saved-jobs.js";
import { Schedule, Schedules } from "../pages/schedules.js";
import { Target, Targets } from "../pages/targets.js";
import { Profile, Tokens } from "../pages/tokens.js";
import { Updates } from "../pages/updates.js";
import { Users } from "../pages/users.js";

/** @typedef {(props: {parts: string[]}) => import("../core/view.js").View} Page */

/**
 * @typedef {object} Section
 * @property {string} path the first part of its addresses
 * @property {string} title
 * @property {string} needs a permission
 * @property {Page} page
 * @property {Page} [item] for longer addresses
 * @property {string} [group] its heading in the menu. Without one, it is not there
 * @property {string} [under] the path of the entry in the menu that leads to it
 * @property {string} [key] pressed after g
 */

/** @type {Section[]} */
// prettier-ignore
const sections = [
  { path: "", title: "Dashboard", needs: "cmd-read", page: Dashboard, group: "", key: "d" },
  { path: "minions", title: "Minions", needs: "minion-read", page: Minions, item: Minion, group: "Fleet", key: "m" },
  { path: "keys", title: "Keys", needs: "minion-read", page: Keys, group: "Fleet", key: "k" },
  { path: "targets", title: "Targets", needs: "target-read", page: Targets, item: Target, group: "Fleet", key: "t" },
  { path: "devices", title: "Network devices", needs: "minion-read", page: Devices, group: "Fleet", key: "n" },
  { path: "run", title: "Run a command", needs: "cmd-run", page: Run, group: "Work", key: "r" },
  { path: "activity", title: "Activity", needs: "cmd-read", page: Activity, item: Job, group: "Work", key: "a" },
  { path: "plans", title: "Plans", needs: "cmd-read", page: Plans, item: Plan, group: "Work", key: "p" },
  { path: "jobs", title: "Saved jobs", needs: "job-read", page: SavedJobs, item: SavedJob, group: "Work", key: "j" },
  { path: "schedules", title: "Schedules", needs: "schedule-read", page: Schedules, item: Schedule, group: "Work", key: "s" },
  { path: "events", title: "Events", needs: "event-read", page: Events, group: "Work", key: "e" },
  { path: "files", title: "Files", needs: "fs-read", page: Files, item: File, group: "Configuration", key: "f" },
  { path: "pillar", title: "Pillar", needs: "pillar-read", page: Pillars, item: Pillar, group: "Configuration", key: "i" },
  { path: "updates", title: "Updates", needs: "returner-read", page: Updates, item: PatchRun, group: "Health", key: "u" },
  { path: "reports", title: "Reports", needs: "returner-read", page: Reports, group: "Health", key: "o" },
  { path: "masters", title: "Masters", needs: "master-read", page: Masters, group: "Administration" },
  { path: "users", title: "Users and roles", needs: "metadata-auth-read", page: Users, group: "Administration" },
  { path: "groups", title: "Groups", needs: "metadata-auth-read", page: Groups, under: "users" },
  { path: "roles", title: "Roles", needs: "metadata-auth-read", page: Roles, item: Role, under: "users" },
  { path: "tokens", title: "Tokens", needs: "metadata-auth-read", page: Tokens, under: "users" },
  { path: "audit", title: "Audit log", needs: "audit-read", page: Audit, group: "Administration" },
  { path: "profile", title: "My password and tokens", needs: "", page: Profile },
];

/** @param {(permission: string) => boolean} may */
export const sectionsFor = (may) => sections.filter((section) => may(section.needs));

export function pathParts() {
  const parts = location.pathname.split("/").filter(Boolean);
  try {
    return parts.map(decodeURIComponent);
  } catch {
    return parts; // it is then not found
  }
}

export const currentSection = () => sections.find((section) => section.path === (pathParts()[0] ?? ""));
