package keel

import "strings"

// Keel's cron starts with the seconds, and its last field is optional. A schedule
// of five fields, as crontab and CronJob take it, parses with each field moved one
// place: 0 3 * * * is not 03:00 but minute 3 of every hour.
//
//	metadata:
//	  annotations: {keel.sh/trigger: poll, keel.sh/pollSchedule: "0 3 * * *"}
//
// Put "0 " in front, or write @every and a duration.
rules: "keel/schedule-fields": {
	summary:  "A cron schedule for Keel has six fields"
	fix:      "Put a field for the seconds in front."
	severity: "warning"
	kinds: ["apps/Deployment", "apps/StatefulSet", "apps/DaemonSet", "batch/CronJob"]
	keelSetup: _
	let w = keelSetup
	let schedule = w.settings.keys.pollSchedule
	when: w.settings.polled && (schedule.valid && schedule.fields == 5 || !schedule.known)

	// crontab takes 7 for Sunday, and Keel only 0.
	let meant = [if strings.HasSuffix(schedule.value, " 7") {strings.TrimSuffix(schedule.value, "7") + "0"}, schedule.value][0]
	let entry = (_entry & {hcl: w.hcl && schedule.own, key: schedule.key, value: "0 \(meant)"}).text
	findings: [if schedule.known {
		path:    schedule.path
		related: schedule.related
		message: "keel.sh/pollSchedule \"\(schedule.value)\" has five fields, and Keel reads the first as seconds: the minute is taken for the second, the hour for the minute, and so on"
		fix:     "Set \(entry) \((_where & {key: schedule}).text)."
	}]
	unchecked: (_unknownKeys & {keys: [schedule]}).list
}
