package views

// The Pod Security levels in force in a namespace. They are unknown values
// if the input does not show the namespace's labels.
#PodSecurity: {
	enforce: #Level
	audit:   #Level
	warn:    #Level

	// The API server skips an exempt namespace, so its levels are privileged.
	exempt: bool
}

#Level: "privileged" | "baseline" | "restricted"
